#include "plan/events.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "input/time_list.hpp"
#include "plan/probing.hpp"
#include "plan/steps.hpp"

namespace manypaths {
namespace {

using Times = std::vector<double>;

std::map<std::string, OptionValue> given_lists(const RunSpec& spec, const Plugin& plugin) {
  std::map<std::string, OptionValue> lists;
  std::vector<std::string> known;
  for (const mp_event& event : plugin.events()) {
    known.emplace_back(event.name);
  }
  for (const OptionValue& times : spec.events) {
    const std::string& name = times.name;
    if (std::ranges::count(known, name) == 0) {
      refuse("--event: {} has no event {}; {}", plugin.name(), quote(name), suggest(name, known));
    }
    if (!lists.emplace(name, times).second) {
      refuse("--event: {} is given twice; list all its times at once", name);
    }
  }
  return lists;
}

// The past of saved states cannot change, so a new list replaces only the times still to come.
Times after_saved_times(const std::string& name, Times saved, const Times& given, double start,
                        Plan& plan) {
  const auto is_to_come = [&](double time) { return time > start + 1e-9 * std::abs(start); };
  std::erase_if(saved, is_to_come);
  const auto first_to_come = std::ranges::find_if(given, is_to_come);
  for (const double time : std::span(given.begin(), first_to_come)) {
    const auto next = std::ranges::lower_bound(saved, time - 1e-9 * std::abs(time));
    if (next == saved.end() || *next > time + 1e-9 * std::abs(time)) {
      refuse(
          "--event {}: the saved states have passed the time {} without it; leave that time out, "
          "or give it to the run that saves them",
          name, time_scale_of(plan).describe(time));
    }
  }
  if (first_to_come - given.begin() != std::ssize(saved)) {
    plan.notes.note("event_index",
                    fmt::format("the saved states have passed {} of the event {}, so its "
                                "index goes on from {}",
                                counted(saved.size(), "time"), name, saved.size()),
                    {name});
  }
  saved.insert(saved.end(), first_to_come, given.end());
  return saved;
}

// A few paths are tried, since init may test the event only under some condition.
bool init_tests_event(const std::string& name, const Plan& plan) {
  constexpr std::uint64_t tries = 64;
  PathProgram program = plan.program();
  const Calendar& whole = plan.grid.calendar;
  program.grid.calendar = Calendar(whole.segments(), {{name, whole.events().at(name)}});
  const InstrumentedModel probe(program.plugin);
  for (std::uint64_t i = 0; i < tries && probe.record().clock_reads == 0; ++i) {
    const TracedPath started(program, probe.plugin(), i % program.scenarios,
                             i * program.replicates % program.paths);
  }
  return probe.record().clock_reads > 0;
}

}  // namespace

EventTimes read_events(const RunSpec& spec, const Plan* earlier, double start, bool sets_horizon,
                       Plan& plan) {
  const TimeScale scale = time_scale_of(plan);
  const std::map<std::string, OptionValue> lists = given_lists(spec, plan.model.plugin);
  EventTimes events = earlier != nullptr ? earlier->grid.calendar.events() : EventTimes{};
  for (const auto& [name, help, default_times] : plan.model.plugin.events()) {
    const bool is_given = lists.contains(name);
    const OptionValue list =
        is_given ? lists.at(name)
                 : OptionValue{{std::string(earlier != nullptr ? "" : default_times)}};
    const std::string text = list.only_text();
    const std::string option = fmt::format("--event {}", name);
    if (text == "none") {
      events.erase(name);
    } else if (is_given || !text.empty()) {
      Diagnostics of_default;
      const Times times = read_time_list(list, option, scale, is_given ? plan.notes : of_default);
      if (earlier != nullptr) {
        events[name] = after_saved_times(name, events[name], times, start, plan);
        continue;
      }
      if (times[0] < start) {
        refuse("{}: its time {} lies before the start, {}; leave out the times that have passed",
               option, scale.describe(times[0]), scale.describe(start));
      }
      if (is_given && sets_horizon) {
        check_are_not_dates(times, list, option, scale, plan.notes);
      }
      events[name] = times;
    } else if (!events.contains(name)) {
      plan.notes.warn(
          "event_default",
          fmt::format(
              "the event {0} was not given, so it never happens; --event {0}=TIMES places it",
              name),
          {name});
    }
  }
  return events;
}

void check_start_events(const Plan& plan) {
  for (const auto& [name, times] : plan.grid.calendar.events()) {
    if (plan.grid.first_step > 0 || times[0] != plan.grid.time_at(0)) {
      continue;
    }
    const std::string opening = fmt::format("the event {} falls at the start, {}, but", name,
                                            time_scale_of(plan).describe(times[0]));
    if (plan.inputs.initial) {
      refuse("{} --initial replaces init, which would act on it; leave that time out", opening);
    }
    if (!init_tests_event(name, plan)) {
      refuse("{} the init of {} does not act on it; leave that time out, or test in.at({}) in init",
             opening, plan.model.plugin.name(), name);
    }
  }
}

}  // namespace manypaths
