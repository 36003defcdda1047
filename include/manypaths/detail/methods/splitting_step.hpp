// MP_CALL_SPLITTING_STEP: one path of multilevel splitting, for both back ends.
//
// No trajectory is stored. A copy starts from its parent's branching point and retraces the parent
// on the parent's noise, until its score passes the level. There it branches, onto its own noise.
#pragma once

#include <manypaths/detail/methods/calls.hpp>
#include <manypaths/detail/noise/lone_noise.hpp>

namespace mp::detail {

// Takes any step of any path, without a tile or a group around it.
template <class Model, Generators Served>
class LoneStepper {
 public:
  using State = typename Model::State;
  using Constants = typename Traits<Model>::Constants;
  using Settings = typename Traits<Model>::Settings;

  // `row` has the scenario's constants. The path has taken `steps`.
  MP_FN LoneStepper(const mp_job& job, const Settings& settings, const void* row,
                    NormalTables tables, std::uint32_t steps)
      : job_(job), settings_(settings), row_(row), noise_(job, settings.philox, tables) {
    enter(segment_after(job.calendar, steps));
  }

  [[nodiscard]] MP_FN const Constants& constants() const { return *constants_; }

  [[nodiscard]] MP_FN typename Traits<Model>::Place place(std::uint64_t path,
                                                          std::uint32_t steps) const {
    return {settings_, job_.tables, {path, steps, segment_.after(steps), 0, nullptr}};
  }

  // Takes one step, and returns the path's status. The steps must come in order.
  MP_FN int step(State& state, std::uint64_t path, std::uint32_t step) {
    if (step == segment_.end_step) {
      enter(segment_number_ + 1);
    }
    double normals[Traits<Model>::normals + 1]{};
    double uniforms[Traits<Model>::uniforms + 1]{};
    noise_.draw(path, step, normals, uniforms);
    const typename Traits<Model>::template StepInput<PlainLookup, Served, double, 1> opened(
        typename Traits<Model>::Place(settings_, job_.tables,
                                      {path, step, segment_.during(step), 0, nullptr}),
        normals, uniforms, [&](Stream& stream) { noise_.open(stream); });
    int status = MP_RUNNING;
    std::uint32_t position = 0;
    MP_KEEP_LOOP
    do {
      auto input = opened;
      if constexpr (Traits<Model>::on_demand) {
        input.source().stream().seek(position);
      }
      status = Path<Model>::step(state, *constants_, input);
      position = next_position(position, input.stream_position());
      status = within_call_limit(status, position);
    } while (can_stop<Model> && status == MP_AGAIN);
    return status;
  }

 private:
  MP_FN void enter(std::uint32_t number) {
    const mp_segment& segment = job_.calendar.segments[segment_number_ = number];
    segment_ = {segment, job_.calendar.event_counts + number * event_count<Model>};
    constants_ = &constants_in<Constants>(row_, segment);
  }

  const mp_job& job_;
  const Settings& settings_;
  const void* row_;
  LoneNoise<Model, Served> noise_;
  const Constants* constants_ = nullptr;
  TimeSegment<typename Traits<Model>::Scalar> segment_{};
  std::uint32_t segment_number_ = 0;
};

// Advances the job's entry i. `number` is its path number in the first generation.
template <class Model, Generators Served>
MP_FN void splitting_step(const mp_job& job, const typename Traits<Model>::Settings& settings,
                          const void* row, NormalTables tables, double goal, std::uint64_t number,
                          std::uint64_t i) {
  using Real = typename Model::State::MpReal;
  const bool starts = job.start == MP_START_INIT;
  if (!starts && job.status[i] != MP_RUNNING) {
    return;
  }
  double* const column = job.outputs + i;
  const auto entry = [&](int which) -> double& { return column[which * job.stride]; };
  const auto noise_of = [&](std::int64_t offset) {
    const double generation = (&entry(MP_SPLITTING_GENERATION))[offset];
    return number + offset + (static_cast<std::uint64_t>(generation) << 32);
  };
  const auto last = static_cast<std::uint32_t>(job.last_step);
  auto steps = static_cast<std::uint32_t>(starts ? 0 : job.steps_taken[i]);
  LoneStepper<Model, Served> stepper(job, settings, row, tables, steps);
  typename Model::State state;
  int status = MP_RUNNING;
  if (starts) {
    status = Path<Model>::start(state, stepper.constants(), stepper.place(number, 0));
    for (int which = 0; which < MP_SPLITTING_ROWS; ++which) {
      entry(which) =
          which == MP_SPLITTING_BEST || which == MP_SPLITTING_BRANCH_SCORE ? -infinity : 0;
    }
    store_column(state, &entry(MP_SPLITTING_ROWS), job.stride);
  } else {
    load_column(state, job.state + i, job.stride);
  }

  double best = entry(MP_SPLITTING_BEST);
  const auto parent = static_cast<std::int64_t>(entry(MP_SPLITTING_PARENT));
  double level = parent != 0 ? entry(MP_SPLITTING_THRESHOLD) : infinity;
  std::uint64_t path = noise_of(parent);
  const std::uint32_t first = steps;
  while (true) {
    status = status == MP_RUNNING && (best >= goal || steps == last) ? MP_STOPPED : status;
    if (best > level) {
      store_column(state, &entry(MP_SPLITTING_ROWS), job.stride);
      entry(MP_SPLITTING_BRANCH_STEP) = status == MP_RUNNING ? steps : last;
      entry(MP_SPLITTING_BRANCH_SCORE) = best;
      entry(MP_SPLITTING_PARENT) = 0;
      level = infinity;
      path = noise_of(0);
    }
    if (status != MP_RUNNING || steps - first == job.end_step - job.first_step) {
      break;
    }
    status = stepper.step(state, path, steps++);
    const typename Traits<Model>::ObserveInput at(stepper.place(path, steps), status == MP_STOPPED);
    const auto score = static_cast<double>(Real(Model::score(state, stepper.constants(), at)));
    status = is_nan(score + static_cast<double>(times_zero(state))) ? MP_FAILED : status;
    best = status != MP_FAILED && score > best ? score + 0.0 : best;
  }
  store_column(state, job.state + i, job.stride, status == MP_FAILED);
  job.status[i] = status;
  job.steps_taken[i] = steps;
  entry(MP_SPLITTING_BEST) = best;
  entry(MP_SPLITTING_WORK) += steps - first;
}

}  // namespace mp::detail
