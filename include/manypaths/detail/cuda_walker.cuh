// One thread carries one path, in registers, with the model's step inlined.
#pragma once

#include <manypaths/detail/cuda_constants.cuh>
#include <manypaths/detail/cuda_lookup.cuh>
#include <manypaths/detail/cuda_path_noise.cuh>

namespace mp::detail {

// One thread's path in flight.
template <class Model, class Shape>
class Walker {
 public:
  using State = typename Path<Model>::State;
  using Constants = typename Path<Model>::Constants;

  // With a row a path, `constants` is the scenario's first row.
  MP_DEVICE Walker(const typename Shape::Arguments& arguments, const double* tables,
                   const Constants& constants, const typename Shape::NormalTable& table,
                   State& state)
      : arguments_(arguments),
        job_(arguments.job),
        tables_(tables),
        step_size_(arguments.settings.step_size),
        first_row_(&constants),
        constants_(&constants),
        reader_(constants, arguments.zero),
        noise_(arguments, table),
        state_(state) {}

  // Takes up the scenario's path `number`. False if it had ended in an earlier job.
  MP_DEVICE bool take(std::uint32_t number) {
    number_ = number;
    path_ = job_.first_path + blockIdx.y * job_.scenario_path_step + number;
    asm volatile("" : "+l"(path_));  // or nvcc works it out again at every step
    step_ = job_.first_step;
    if constexpr (Shape::path_rows) {
      const std::uint64_t row = number / static_cast<std::uint32_t>(job_.replicates);
      constants_ = reinterpret_cast<const Constants*>(reinterpret_cast<const uint4*>(first_row_) +
                                                      row * Shape::row_pieces);
    }
    if (job_.start == MP_START_INIT) {
      status_ = Path<Model>::start(state_, *constants_, place(0));
      return true;
    }
    status_ = job_.status[index()];
    if (status_ != MP_RUNNING && job_.start == MP_START_CONTINUE) {
      return false;
    }
    load_column(state_, job_.state + index(), job_.stride);
    return true;
  }

  MP_DEVICE bool has_steps_left() const {
    return status_ == MP_RUNNING && step_ < static_cast<std::uint32_t>(job_.end_step);
  }

  // Steps as far as the next test of the state or the next observation.
  MP_DEVICE void advance() {
    const std::uint32_t next_check = (step_ | (MP_FINITE_CHECK_STEPS - 1)) + 1;
    const auto every = static_cast<std::uint32_t>(job_.observe_every);
    std::uint32_t end = ::min(next_check, static_cast<std::uint32_t>(job_.end_step));
    if (every != 0) {
      end = step_ + ::min(end - step_, every - step_ % every);
    }
    if constexpr (Shape::fast) {
      step_in_order(end);
    } else {
#pragma unroll 1
      do {
        step_group(end);
      } while (status_ == MP_RUNNING && step_ < end);
    }
    if (step_ % MP_FINITE_CHECK_STEPS == 0 && times_zero(state_) != 0) {
      status_ = MP_FAILED;
    }
    if (every != 0 && step_ % every == 0 && has_steps_left()) {
      observe(step_ / every - static_cast<std::uint32_t>(job_.first_step) / every - 1);
    }
  }

  MP_DEVICE void put_back() {
    // A path that was loaded after it had ended keeps its count of steps.
    const bool had_ended =
        job_.start == MP_START_LOADED && step_ == job_.first_step && status_ != MP_RUNNING;
    const std::uint32_t steps = had_ended ? job_.steps_taken[index()] : step_;
    status_ = Path<Model>::finish(state_, *constants_, place(steps), job_, index(), status_);
    if (job_.state != nullptr) {
      store_column(state_, job_.state + index(), job_.stride, status_ == MP_FAILED);
    }
    job_.status[index()] = status_;
    job_.steps_taken[index()] = steps;
  }

 private:
  static constexpr int group = Shape::group;

  using Scalar = typename Shape::Scalar;
  using Lookup = QuickLookup<Scalar>;
  template <int Steps>
  using Draws = typename PathNoise<Shape>::template Draws<Steps>;

  MP_DEVICE typename Path<Model>::Place place(std::uint32_t step) const {
    return {arguments_.settings, tables_, path_, step};
  }

  MP_DEVICE std::uint32_t index() const {
    return blockIdx.y * static_cast<std::uint32_t>(job_.scenario_stride) + number_;
  }

  MP_DEVICE void observe(std::uint64_t time) const {
    using Outputs = typename Path<Model>::Outputs;
    const typename Path<Model>::ObserveInput at(place(step_), false);
    store_column(Path<Model>::observe(state_, *constants_, at),
                 job_.observed_outputs + time * number_count<Outputs> * job_.stride + index(),
                 job_.stride);
    if (job_.observed_state != nullptr) {
      store_column(state_, job_.observed_state + time * number_count<State> * job_.stride + index(),
                   job_.stride);
    }
  }

  // Takes those steps of the group around step_ that lie in [step_, end).
  MP_DEVICE void step_group(std::uint32_t end) {
    const std::uint32_t first = step_ / group * group;
    Draws<group> draws;
    noise_.template draw<group>(path_, index(), first, {step_, end}, draws);
    if (group == 1 || (Shape::unrolls_group && step_ == first && first + group <= end)) {
      take_steps<group>(draws);
    } else if constexpr (group > 1) {
#pragma unroll 1
      for (std::uint32_t at = first; at < ::min(first + group, end); ++at) {
        if (at == step_ && status_ == MP_RUNNING) {
          step(draws.normals, draws.uniforms);
        }
        drop_one_step<Shape::normals>(draws.normals);
        drop_one_step<Shape::uniforms>(draws.uniforms);
      }
    }
  }

  // The fast generator gives its words only in order, so a group may start at any step.
  MP_DEVICE void step_in_order(std::uint32_t end) {
    noise_.seek(path_, step_);
    if (group > 1 && noise_.level() == 0) {
      step_while_fits<group>(end);
    }
    step_while_fits<1>(end);
  }

  template <int Steps>
  MP_DEVICE void step_while_fits(std::uint32_t end) {
#pragma unroll 1
    while (status_ == MP_RUNNING && step_ + Steps <= end) {
      Draws<Steps> draws;
      noise_.template draw<Steps>(path_, index(), step_, {}, draws);
      take_steps<Steps>(draws);
    }
  }

  template <int Steps>
  MP_DEVICE void take_steps(const Draws<Steps>& draws) {
    MP_UNROLL
    for (int i = 0; i < Steps; ++i) {
      if (i == 0 || status_ == MP_RUNNING) {
        step(draws.normals + i * Shape::normals, draws.uniforms + i * Shape::uniforms);
      }
    }
  }

  template <int Count>
  MP_DEVICE static void drop_one_step(Scalar* draws) {
    MP_UNROLL
    for (int i = Count; i < group * Count; ++i) {
      draws[i - Count] = draws[i];
    }
  }

  MP_DEVICE void step(const Scalar* normals, const Scalar* uniforms) {
    constexpr Generators served = Shape::fast ? Generators::fast : Generators::philox;
    typename Traits<Model>::template StepInput<Lookup, served, Scalar, 1> in(
        Position(arguments_.settings, tables_, path_, step_, step_size_,
                 Shape::may_mirror ? arguments_.settings.mirror : 0, Lookup{cursors_}),
        normals, uniforms, [&]([[maybe_unused]] auto& stream) {
          if constexpr (Shape::fast) {
            noise_.open(stream);
          }
        });
    status_ = reader_.at_step(*constants_, step_, [&](const Constants& constants) {
      return Path<Model>::step(state_, constants, in);
    });
    ++step_;
  }

  const typename Shape::Arguments& arguments_;
  const mp_job& job_;
  const double* tables_;
  StepSize<Scalar> step_size_;
  const Constants* first_row_;
  const Constants* constants_;
  ConstantsReader<Shape> reader_;
  PathNoise<Shape> noise_;
  Cursor<Scalar> cursors_[Lookup::cursor_count];
  State& state_;
  std::uint64_t path_ = 0;
  std::uint32_t number_ = 0;
  std::uint32_t step_ = 0;
  int status_ = MP_RUNNING;
};

}  // namespace mp::detail
