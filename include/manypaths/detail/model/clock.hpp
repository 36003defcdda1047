// What a path knows of time, on even steps or on a calendar.
#pragma once

#include <manypaths/abi.h>

#include <manypaths/math/basic.hpp>

namespace mp::detail {

template <class Scalar>
struct StepSize {
  Scalar dt;
  Scalar sqrt_dt;
};

template <class Scalar>
struct Clock {
  Scalar time;
  StepSize<Scalar> step_size;
  std::uint32_t events = 0;                     // a bit for each that happens
  const std::uint32_t* event_counts = nullptr;  // how often each has happened before
  Scalar end_time{};                            // of the step whose size is step_size
};

// One of a calendar's segments, in a model's own precision.
template <class Scalar>
struct TimeSegment {
  TimeSegment() = default;

  MP_FN TimeSegment(const mp_segment& segment, const std::uint32_t* counts)
      : step_size{segment.dt, segment.sqrt_dt},
        start(segment.start),
        end(segment.end),
        first_step(segment.first_step),
        end_step(segment.end_step),
        events(segment.events),
        event_counts(counts) {}

  // The clock of one of its steps, which shows the events at that step's end.
  [[nodiscard]] MP_FN Clock<Scalar> during(std::uint32_t step) const {
    return {time_of(step), step_size, step + 1 == end_step ? events : 0, event_counts,
            end_of(step + 1)};
  }

  // The clock of a path that has taken this many steps, the last of them in this segment.
  [[nodiscard]] MP_FN Clock<Scalar> after(std::uint32_t steps) const {
    return {end_of(steps), step_size, steps == end_step ? events : 0, event_counts,
            end_of(steps == 0 ? 1 : steps)};
  }

  [[nodiscard]] MP_FN Scalar end_of(std::uint32_t steps) const {
    const Scalar inside = time_of(steps);
    return pick(steps == end_step, end, inside);
  }

  [[nodiscard]] MP_FN Scalar time_of(std::uint32_t step) const {
    return start + (step - first_step) * step_size.dt;
  }

  StepSize<Scalar> step_size;
  Scalar start;
  Scalar end;
  std::uint32_t first_step;
  std::uint32_t end_step;
  std::uint32_t events;
  const std::uint32_t* event_counts;
};

// Even steps from time 0, without end.
inline mp_segment endless_segment(double dt) { return {0, 0, dt, sqrt(dt), 0, ~0U, 0, 0}; }

// The index of the segment that holds a path's last step after `steps` steps; 0 before the first.
MP_FN std::uint32_t segment_after(const mp_calendar& calendar, std::uint64_t steps) {
  std::uint32_t low = 0;
  for (auto left = static_cast<std::uint32_t>(calendar.segment_count); left > 1; left -= left / 2) {
    low += calendar.segments[low + left / 2].first_step < steps ? left / 2 : 0;
  }
  return low;
}

}  // namespace mp::detail
