#include "plan/steps.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/time_reader.hpp"
#include "input/table_columns.hpp"
#include "input/time_list.hpp"
#include "plan/events.hpp"

namespace manypaths {
namespace {

// Equal steps from one time to another.
struct Stretch {
  double start;
  double end;
  double steps;
  double dt;

  [[nodiscard]] double node(double k) const { return k == steps ? end : start + k * dt; }
};

Stretch one_step(double start, double end) { return {start, end, 1, end - start}; }

// Whether a time is a node of the grid but for rounding, or for having been written with ten
// digits.
bool is_same_time(double time, double node, double dt) {
  return std::abs(time - node) <=
         std::min(1e-6 * dt, 1e-9 * std::abs(time)) + 0x1p-50 * std::abs(time);
}

double number_or_time(double number, const std::string& written, const char* option, Plan& plan) {
  return written.empty() ? number : read_time(written, option, time_scale_of(plan), plan.notes);
}

// Returns the step size of --dt, or `otherwise` without that option.
Duration step_size(const RunSpec& spec, double otherwise, const Plan& plan) {
  return !spec.written_dt.empty() ? Duration(spec.written_dt, "--dt", time_scale_of(plan))
                                  : Duration(spec.has("dt") ? spec.grid.dt : otherwise);
}

std::vector<Stretch> steps_of(const Duration& dt, double start, double steps) {
  if (!dt.varies()) {
    return {{start, dt.after(start, steps), steps, dt.length()}};
  }
  if (steps > max_times) {
    refuse("--dt follows the calendar's months, for at most {} steps; give it in days",
           with_commas(max_times));
  }
  std::vector<Stretch> grid;
  for (double step = 1; step <= steps; ++step) {
    grid.push_back(one_step(grid.empty() ? start : grid.back().end, dt.after(start, step)));
  }
  return grid;
}

// The steps before any event joins them. Unless the user fixed the horizon, it reaches the last
// event.
std::vector<Stretch> base_grid(const RunSpec& spec, double start, const EventTimes& events,
                               Plan& plan) {
  std::vector<Stretch> grid;
  if (!spec.times.empty()) {
    const TimeScale scale = time_scale_of(plan);
    const std::vector<double> ends = read_time_list(spec.times, "--times", scale, plan.notes);
    if (start == 0) {
      check_are_not_dates(ends, spec.times, "--times", scale, plan.notes);
    }
    for (const double end : ends) {
      if (is_same_time(end, start, std::abs(end))) {
        continue;  // the list may begin with the start, as numpy.linspace's does
      }
      if (end < start) {
        refuse("--times: the run starts at time {}, so no step can end at {}",
               scale.describe(start), scale.describe(end));
      }
      grid.push_back(one_step(grid.empty() ? start : grid.back().end, end));
    }
    if (grid.empty()) {
      refuse("--times needs a time after the start, which is {}", start);
    }
    return grid;
  }
  double last_event = 0;
  for (const std::vector<double>& times : std::views::values(events)) {
    last_event = std::max(last_event, times.back());
  }
  auto steps = static_cast<double>(plan.grid.steps);
  if (spec.has("dt")) {
    const Duration dt = step_size(spec, 0, plan);
    if (!spec.has("steps") && last_event > 0) {
      steps = std::max(steps, std::ceil(last_event / dt.mean_between(0, last_event) * (1 - 1e-12)));
    }
    return steps_of(dt, 0, steps);
  }
  const double horizon = spec.has("horizon")
                             ? number_or_time(spec.horizon, spec.written_horizon, "--horizon", plan)
                             : std::max(plan.model.plugin.table().default_horizon, last_event);
  steps = spec.max_dt.empty() || spec.has("steps") ? steps : 1;
  return {{0, horizon, steps, horizon / steps}};
}

// Cuts the grid so that a stretch ends at each of these rising times. A time that is all but the
// end of one already is moved there.
std::vector<Stretch> cut_at(const std::vector<Stretch>& grid, std::span<double> times) {
  std::vector<Stretch> cut;
  auto next = times.begin();
  for (Stretch rest : grid) {
    const auto take = [&](double steps, double end) {
      if (steps > 0) {
        cut.push_back({rest.start, end, steps, rest.dt});
        rest = {end, rest.end, rest.steps - steps, rest.dt};
      }
    };
    for (; next != times.end() && (*next < rest.end || is_same_time(*next, rest.end, rest.dt));
         ++next) {
      if (is_same_time(*next, rest.start, rest.dt) || is_same_time(*next, rest.end, rest.dt)) {
        *next = *next - rest.start < rest.end - *next ? rest.start : rest.end;
      } else if (*next > rest.start) {
        const double place = (*next - rest.start) / rest.dt;
        if (const double k = std::round(place);
            k < rest.steps && is_same_time(*next, rest.node(k), rest.dt)) {
          take(k, *next);
          continue;
        }
        const double before = std::min(std::floor(place), rest.steps - 1);
        const double after = rest.node(before + 1);
        take(before, rest.node(before));
        // The step that holds the time is split, also by any further times within it.
        double from = rest.start;
        for (; next != times.end() && *next < after && !is_same_time(*next, after, rest.dt);
             ++next) {
          cut.push_back(one_step(from, *next));
          from = *next;
        }
        --next;
        cut.push_back(one_step(from, after));
        rest = {after, rest.end, rest.steps - 1, rest.dt};
      }
    }
    take(rest.steps, rest.end);
  }
  return cut;
}

void split_long_steps(std::vector<Stretch>& grid, const std::string& max_dt, Plan& plan) {
  const TimeScale scale = time_scale_of(plan);
  if (const double first = read_time(max_dt, "--max-dt", scale, plan.notes); !(first > 0)) {
    refuse("--max-dt is {}, but must be above 0", first);
  }
  const Duration limit(max_dt, "--max-dt", scale);
  for (Stretch& stretch : grid) {
    const double longest = limit.mean_between(stretch.start, stretch.end);
    const double parts = std::max(1.0, std::ceil(stretch.dt / longest * (1 - 1e-9)));
    stretch.steps *= parts;
    stretch.dt /= parts;
  }
}

void check_events_happen(const EventTimes& events, double horizon, const TimeScale& scale) {
  for (const auto& [name, times] : events) {
    if (times.back() > horizon) {
      refuse(
          "the event {0} has the time {1}, beyond the horizon of {2}; lengthen the run, or give "
          "--event {0}=TIMES within it",
          name, scale.describe(times.back()), scale.describe(horizon));
    }
  }
}

// Whether the grid is that of even steps, to the rounding of its times.
bool is_even(const std::vector<Stretch>& grid, double dt) {
  double steps = 0;
  return grid[0].start == 0 && std::ranges::all_of(grid, [&](const Stretch& stretch) {
           return std::abs((steps += stretch.steps) * dt - stretch.end) <= 0x1p-50 * stretch.end;
         });
}

// A continued run keeps the earlier steps, since paths that stopped there are observed at those
// times.
Calendar calendar_of(const std::vector<Stretch>& grid, const Plan* earlier, EventTimes events) {
  std::vector<Calendar::Segment> segments;
  if (earlier != nullptr && earlier->grid.calendar.empty()) {
    segments.push_back({0, 0, earlier->grid.dt});
  } else if (earlier != nullptr) {
    segments.assign(earlier->grid.calendar.segments().begin(),
                    earlier->grid.calendar.segments().end() - 1);
  }
  std::uint64_t step = earlier != nullptr ? earlier->grid.last_step() : 0;
  for (const Stretch& stretch : grid) {
    segments.push_back({step, stretch.start, stretch.dt});
    step += static_cast<std::uint64_t>(stretch.steps);
  }
  segments.push_back({step, grid.back().end, grid.back().dt});
  return {std::move(segments), std::move(events)};
}

// Adds the events and --max-dt to the grid, and makes it the plan's.
void set_grid(std::vector<Stretch> grid, EventTimes events, const RunSpec& spec,
              const Plan* earlier, Plan& plan) {
  for (auto& [name, times] : events) {
    grid = cut_at(grid, times);
    if (const auto twin = std::ranges::adjacent_find(times); twin != times.end()) {
      refuse("--event {}: two of its times are {} but for rounding", name, *twin);
    }
  }
  if (!spec.outputs.saves_state) {
    check_events_happen(events, grid.back().end, time_scale_of(plan));
  }
  if (!spec.max_dt.empty()) {
    split_long_steps(grid, spec.max_dt, plan);
  }
  double steps = 0;
  for (const Stretch& stretch : grid) {
    steps += stretch.steps;
  }
  if (steps + static_cast<double>(plan.grid.first_step) > MP_MAX_STEPS) {
    refuse("the run would take {:.3g} steps, and the limit is {}", steps,
           with_commas(MP_MAX_STEPS));
  }
  plan.grid.steps = static_cast<std::uint64_t>(steps);
  plan.grid.dt = (grid.back().end - grid[0].start) / steps;
  if (earlier == nullptr && events.empty() && is_even(grid, plan.grid.dt)) {
    return;
  }
  plan.grid.calendar = calendar_of(grid, earlier, std::move(events));
}

// The whole run would read such a table at its first node.
void check_table_times(const Plan& plan) {
  for (const NamedTable& named : plan.inputs.tables) {
    for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
      const std::vector<double>& nodes = named.table.axes[axis].nodes;
      if (is_time_axis(named.axes[axis]) && nodes[0] > plan.grid.horizon() &&
          time_scale_of(plan).could_be_dates(nodes)) {
        refuse(
            "the table {} starts at the time {}, after the run's end, which looks like a date that "
            "has become a number; write dates as 2027-03-19, and give --today",
            named.name, nodes[0]);
      }
    }
  }
}

// The count of steps that ends at each time.
std::vector<std::uint64_t> steps_ending_at(const std::vector<double>& times, const Plan& plan) {
  std::vector<std::uint64_t> found;
  const auto steps = std::views::iota(static_cast<std::uint32_t>(plan.grid.first_step),
                                      static_cast<std::uint32_t>(plan.grid.last_step()) - 1);
  for (const double time : times) {
    // The step that holds the time, or else the first or the last.
    const std::uint64_t step = *std::ranges::partition_point(
        steps, [&](std::uint64_t k) { return plan.grid.time_at(k + 1) < time; });
    const double before = plan.grid.time_at(step);
    const double after = plan.grid.time_at(step + 1);
    const bool is_before = time - before < after - time;
    if (!is_same_time(time, is_before ? before : after, after - before)) {
      if (time < before || time > after) {
        refuse("--observe-at: {} lies outside the run, which goes from {} to {}", time,
               plan.grid.time_at(plan.grid.first_step), plan.grid.horizon());
      }
      refuse(
          "--observe-at: no step ends at {}, and the nearest end at {} and {}; to make one, put it "
          "in --times",
          time, before, after);
    }
    found.push_back(is_before ? step : step + 1);
  }
  return found;
}

}  // namespace

TimeScale time_scale_of(const Plan& plan) {
  return {plan.grid.today, plan.model.plugin.calendar().time_unit};
}

void choose_even_steps(const RunSpec& spec, Plan& plan) {
  const std::uint64_t of_model = plan.model.plugin.calendar().default_steps;
  plan.grid.steps = spec.has("steps") ? spec.grid.steps
                    : of_model != 0   ? of_model
                                      : spec.default_steps;
  const double given_dt = number_or_time(spec.grid.dt, spec.written_dt, "--dt", plan);
  const double horizon = number_or_time(spec.horizon, spec.written_horizon, "--horizon", plan);
  const bool has_dt = spec.has("dt");
  if (has_dt && spec.has("horizon")) {
    refuse("--horizon and --dt both fix the step size; give one of them, and --steps {:.0f}",
           std::max(1.0, std::round(horizon / given_dt)));
  }
  const double given = has_dt                ? given_dt
                       : spec.has("horizon") ? horizon
                                             : plan.model.plugin.table().default_horizon;
  const char* option = has_dt ? "--dt" : "--horizon";
  if (!(given > 0)) {
    refuse("{} is {}, but must be above 0", option, given);
  }
  const auto steps = static_cast<double>(plan.grid.steps);
  plan.grid.dt = has_dt ? given : given / steps;
  if (!std::isnormal(plan.grid.dt) || !std::isfinite(plan.grid.dt * steps)) {
    refuse("{} is {}, which over {} steps leaves the range of a double", option, given,
           plan.grid.steps);
  }
}

void choose_calendar(const RunSpec& spec, const Plan* earlier, Plan& plan) {
  const double start = earlier != nullptr ? earlier->grid.horizon() : 0;
  EventTimes events =
      read_events(spec, earlier, start, spec.times.empty() && !spec.has("horizon"), plan);
  const bool follows_calendar = earlier != nullptr && !earlier->grid.calendar.empty();
  // Even steps that go on may be short enough as they are.
  const bool limits_steps =
      !spec.max_dt.empty() &&
      (earlier == nullptr ||
       Duration(spec.max_dt, "--max-dt", time_scale_of(plan)).mean_between(0, start) <
           earlier->grid.dt * (1 - 1e-9));
  const bool needs_calendar = !spec.times.empty() || limits_steps || !events.empty() ||
                              follows_calendar || step_size(spec, 0, plan).varies();
  if (needs_calendar) {
    std::vector<Stretch> grid;
    if (earlier == nullptr || !spec.times.empty()) {
      grid = base_grid(spec, start, events, plan);
    } else if (earlier->sampling.islands > 0 && !spec.has("horizon")) {
      // The uneven steps of islands come from their data, and a forecast need not know of them.
      grid = steps_of(step_size(spec, earlier->grid.longest_step(), plan), start,
                      static_cast<double>(plan.grid.steps));
    } else {
      refuse(
          "to go on from saved states with uneven steps, events or --max-dt, give --times after {}",
          start);
    }
    set_grid(std::move(grid), std::move(events), spec, earlier, plan);
  }
  check_table_times(plan);
}

void choose_observed_steps(const RunSpec& spec, Plan& plan) {
  if (!spec.observe_at.empty()) {
    std::vector<std::uint64_t>& steps = plan.grid.observed_steps = steps_ending_at(
        read_time_list(spec.observe_at, "--observe-at", time_scale_of(plan), plan.notes), plan);
    steps.erase(std::unique(steps.begin(), steps.end()), steps.end());
  }
}

// An interval that is a whole number of steps but for the digits of dt takes that number.
void choose_steps_between(const RunSpec& spec, double start, const std::vector<double>& times,
                          Plan& plan) {
  const Duration dt = step_size(spec, plan.grid.dt, plan);
  std::vector<Stretch> grid;
  for (const double end : times) {
    if (const double from = grid.empty() ? start : grid.back().end;
        end > from && !is_same_time(end, from, dt.length())) {
      const double steps =
          std::max(1.0, std::ceil((end - from) / dt.mean_between(from, end) - 0.01));
      grid.push_back({from, end, steps, (end - from) / steps});
    }
  }
  if (grid.empty()) {
    refuse("--data needs a time after {}", time_scale_of(plan).describe(start));
  }
  set_grid(std::move(grid), read_events(spec, nullptr, start, false, plan), spec, nullptr, plan);
  plan.grid.observed_steps = steps_ending_at(times, plan);
  check_table_times(plan);
}

}  // namespace manypaths
