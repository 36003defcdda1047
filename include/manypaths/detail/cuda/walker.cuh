// One thread carries one path, in registers, with the model's step inlined. This is what all ways
// of stepping share; group_walker.cuh and repeat_walker.cuh have the loops.
#pragma once

#include <manypaths/detail/cuda/block_tallies.cuh>
#include <manypaths/detail/cuda/constants.cuh>
#include <manypaths/detail/cuda/fields.cuh>
#include <manypaths/detail/cuda/lookup.cuh>
#include <manypaths/detail/cuda/path_noise.cuh>

namespace mp::detail {

template <class Layout>
MP_DEVICE std::uint64_t constant_sets(const mp_job& job) {
  return Layout::calendar ? job.calendar.constant_sets : 1;
}

// The GPU's fast code for a step's table look-ups, field look-ups and tallies.
template <class Tables>
struct StepLookup : Tables, FieldLookup {
  KeptTallies tallies;
};

// Holds the path that a thread is stepping.
template <class Model, class Layout>
class Walker {
 public:
  using State = typename Path<Model>::State;
  using Constants = typename Path<Model>::Constants;

  // If each path has its own row of constants, `constants` is the scenario's first row.
  MP_DEVICE Walker(const typename Layout::Arguments& arguments, const double* tables,
                   const Constants& constants, const typename Layout::NormalTable& table,
                   const BlockTallies<Model>& tallies, State& state)
      : arguments_(arguments),
        job_(arguments.job),
        tables_(tables),
        step_size_(arguments.settings.step_size),
        first_row_(&constants),
        row_(&constants),
        constants_(&constants),
        reader_(constants, arguments.zero),
        noise_(arguments, table),
        block_tallies_(tallies),
        tallies_(tallies.of_group(0)),
        state_(state) {}

  // Takes up the scenario's path `number`. Returns false if it had ended in an earlier job.
  MP_DEVICE bool take(std::uint32_t number) {
    number_ = number;
    path_ = job_.first_path + blockIdx.y * job_.scenario_path_step + number;
    asm volatile("" : "+l"(path_));  // or nvcc works it out again at every step
    step_ = job_.first_step;
    if constexpr (Layout::path_rows) {
      const std::uint64_t row = number / static_cast<std::uint32_t>(job_.replicates);
      constants_ = row_ = advance_by_sets(first_row_, row * constant_sets<Layout>(job_));
      reader_.change_to(*constants_);
    }
    if constexpr (HasTallies<Model> && scores_tallies) {
      if (job_.scores.words != nullptr) {
        const std::uint32_t tally_group = group_of(job_.scores, path_);
        tally_words_ = group_words(job_.scores, blockIdx.y, tally_group);
        tallies_ = block_tallies_.of_group(tally_group);
      }
    }
    if (job_.start == MP_START_INIT) {
      seek(step_);
      status_ = Path<Model>::start(state_, *constants_, place(0));
      return true;
    }
    status_ = job_.status[index()];
    if (Layout::repeats && status_ == MP_RUNNING) {
      step_ = job_.steps_taken[index()];
    } else if (status_ != MP_RUNNING) {
      if (job_.start == MP_START_CONTINUE) {
        status_ = no_path;
        return false;
      }
      step_ = job_.steps_taken[index()];  // a path that is loaded after its end keeps that count
    }
    seek(step_);
    load_column(state_, job_.state + index(), job_.stride);
    return true;
  }

  MP_DEVICE bool has_path() const { return status_ != no_path; }

  MP_DEVICE bool has_steps_left() const {
    return status_ == MP_RUNNING && step_ < static_cast<std::uint32_t>(job_.end_step);
  }

  // Writes the path's outputs, state and status to the job's arrays, and frees the thread.
  MP_DEVICE void put_back() {
    status_ = Path<Model>::finish(state_, *constants_, place(step_), job_, index(), status_);
    if (job_.state != nullptr) {
      store_column(state_, job_.state + index(), job_.stride, status_ == MP_FAILED,
                   job_.skips_empty_slots != 0);
    }
    job_.status[index()] = status_;
    job_.steps_taken[index()] = step_;
    status_ = no_path;
  }

 protected:
  static constexpr int no_path = -1;  // the status_ of a thread without a path

  using Scalar = typename Layout::Scalar;
  using Lookup = StepLookup<QuickLookup<Scalar, Layout::needs_gpu_index>>;
  using Input = typename Traits<Model>::template StepInput<
      Lookup, Layout::fast ? Generators::fast : Generators::philox, Scalar, 1>;

  MP_DEVICE typename Path<Model>::Place place(std::uint32_t step) const {
    const StepSize<Scalar> size = arguments_.settings.step_size;
    Clock<Scalar> clock{step * size.dt, size, 0, nullptr, (step == 0 ? 1 : step) * size.dt};
    if constexpr (Layout::calendar) {
      clock = read_segment().after(step);  // so that steps keep only the parts that they need
    }
    return {arguments_.settings,
            tables_,
            {path_, step, clock, arguments_.settings.mirror, tally_words_}};
  }

  MP_DEVICE static const Constants* advance_by_sets(const Constants* constants,
                                                    std::uint64_t sets) {
    return reinterpret_cast<const Constants*>(reinterpret_cast<const uint4*>(constants) +
                                              sets * Layout::row_pieces);
  }

  // A thread stays in a segment of the calendar until it takes a step beyond it.
  MP_DEVICE void seek([[maybe_unused]] std::uint32_t steps) {
    if constexpr (Layout::calendar) {
      enter(segment_after(job_.calendar, steps));
    }
  }

  MP_DEVICE void leave_ended_segment() {
    if (__builtin_expect(step_ == segment_.end_step, 0)) {
      enter(segment_number_ + 1);
    }
  }

  MP_DEVICE const mp_segment& stored_segment() const {
    const mp_segment* segment = job_.calendar.segments + segment_number_;
    return *static_cast<const mp_segment*>(__builtin_assume_aligned(segment, 16));
  }

  MP_DEVICE TimeSegment<Scalar> read_segment() const {
    return {stored_segment(), job_.calendar.event_counts + segment_number_ * event_count<Model>};
  }

  MP_DEVICE void enter(std::uint32_t number) {
    segment_number_ = number;
    segment_ = read_segment();
    if constexpr (Layout::constants_change) {
      constants_ = advance_by_sets(row_, stored_segment().constant_set);
      reader_.change_to(*constants_);
    }
  }

  MP_DEVICE std::uint32_t index() const {
    return blockIdx.y * static_cast<std::uint32_t>(job_.scenario_stride) + number_;
  }

  MP_DEVICE void observe(std::uint64_t time) const {
    using Outputs = typename Path<Model>::Outputs;
    const typename Path<Model>::ObserveInput at(place(step_), false);
    store_outputs(Path<Model>::observe(state_, *constants_, at),
                  job_.observed_outputs + time * number_count<Outputs> * job_.stride + index(),
                  job_.stride);
    if (job_.observed_state != nullptr) {
      store_column(state_, job_.observed_state + time * number_count<State> * job_.stride + index(),
                   job_.stride);
    }
  }

  // Tests that the state is finite, and observes the path, if either is due after the last step.
  MP_DEVICE void check_and_observe() {
    const auto every = static_cast<std::uint32_t>(job_.observe_every);
    if (step_ % MP_FINITE_CHECK_STEPS == 0 && times_zero(state_) != 0) {
      status_ = MP_FAILED;
    }
    const auto first = static_cast<std::uint32_t>(job_.first_step);
    // Where steps repeat, some thread of a warp is nearly always here, so the case of an
    // observation at every step avoids the divisions.
    const bool is_each = Layout::repeats && every == 1;
    if ((is_each || (every != 0 && step_ % every == 0)) && has_steps_left()) {
      observe(is_each ? step_ - first - 1 : step_ / every - first / every - 1);
    }
  }

  // Returns the context of the next step. `number` equals step_, in a form that nvcc can fold into
  // addresses. `open` readies its stream.
  MP_DEVICE Input input_of(const Scalar* normals, const Scalar* uniforms, int number,
                           const auto& open) const {
    const Lookup lookup{{number}, {}, tallies_};
    Clock<Scalar> clock{step_ * step_size_.dt, step_size_, 0, nullptr, (step_ + 1) * step_size_.dt};
    if constexpr (Layout::calendar) {
      clock = segment_.during(step_);
    }
    const PathFacts<Scalar> facts{
        path_, step_, clock, Layout::may_mirror ? arguments_.settings.mirror : 0, tally_words_};
    return Input(Position(arguments_.settings, tables_, facts, lookup), normals, uniforms, open);
  }

  MP_DEVICE int call_step(auto& context) {
    return reader_.at_step(*constants_, step_, [&](const Constants& constants) {
      return Path<Model>::step(state_, constants, context);
    });
  }

  const typename Layout::Arguments& arguments_;
  const mp_job& job_;
  const double* tables_;
  StepSize<Scalar> step_size_;
  const Constants* first_row_;
  const Constants* row_;  // the first set of constants in the path's row
  const Constants* constants_;
  TimeSegment<Scalar> segment_{};
  std::uint32_t segment_number_ = 0;
  std::uint64_t* tally_words_ = nullptr;
  ConstantsReader<Layout> reader_;
  PathNoise<Layout> noise_;
  const BlockTallies<Model>& block_tallies_;
  KeptTallies tallies_;

  State& state_;
  std::uint64_t path_ = 0;
  std::uint32_t number_ = 0;
  std::uint32_t step_ = 0;
  int status_ = no_path;
};

}  // namespace mp::detail
