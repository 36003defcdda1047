// A run's steps, and those at which it observes its paths.
#pragma once

#include <algorithm>

#include "core/calendar.hpp"
#include "core/numbers.hpp"

namespace manypaths {

struct TimeGrid {
  std::uint64_t first_step = 0;  // above 0 if the run goes on from saved states
  std::uint64_t steps = 2000;
  double dt = 0;        // on a calendar, the mean step
  std::string today{};  // the date of time 0, if it was given
  Calendar calendar{};
  std::uint64_t observe_every = 0;              // 0 for no observations over time
  std::vector<std::uint64_t> observed_steps{};  // never falling; in place of observe_every

  [[nodiscard]] std::uint64_t last_step() const { return first_step + steps; }
  [[nodiscard]] double time_at(std::uint64_t step) const {
    return calendar.empty() ? static_cast<double>(step) * dt : calendar.time_at(step);
  }
  [[nodiscard]] double horizon() const { return time_at(last_step()); }
  [[nodiscard]] double longest_step() const {
    return calendar.empty() ? dt : calendar.step_sizes().back();
  }

  // The run observes at its observed steps, or else at its first step, at each multiple of
  // observe_every, and at its last step.
  [[nodiscard]] std::size_t times() const {
    return observe_every == 0 ? observed_steps.size() : time_index(last_step()) + 1;
  }
  [[nodiscard]] std::uint64_t step_at(std::size_t time) const {
    return observe_every == 0 ? observed_steps[time]
                              : std::clamp((first_step / observe_every + time) * observe_every,
                                           first_step, last_step());
  }

  // Returns the first observation at or after this step, or times() if there is none.
  [[nodiscard]] std::size_t time_index(std::uint64_t step) const {
    if (observe_every == 0) {
      return std::ranges::lower_bound(observed_steps, step) - observed_steps.begin();
    }
    return step <= first_step ? 0 : divide_up(step, observe_every) - first_step / observe_every;
  }

  [[nodiscard]] TimeGrid unobserved() const { return {first_step, steps, dt, today, calendar}; }
  [[nodiscard]] TimeGrid halved() const {
    return {first_step, 2 * steps, dt / 2, today, calendar.halved()};
  }
};

}  // namespace manypaths
