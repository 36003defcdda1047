#include "plan/soundness.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "model/origin.hpp"
#include "model/source_checks.hpp"
#include "run/trial.hpp"

namespace manypaths {

namespace {

std::string search_for_hidden_input(const Trial& trial) {
  const Plan& plan = trial.plan();
  const Plugin& plugin = plan.model.plugin;
  if (const std::vector<std::string>& calls = plugin.impure_calls(); !calls.empty()) {
    return fmt::format(
        "it calls {}, whose results do not follow from --seed; draw with in.normal(i), "
        "mp::uniform(in) and the like, and read the model's time as in.time()",
        join(calls));
  }
  for (const auto find : {find_static_variable, find_unordered_draws}) {
    if (std::string mistake = find(plugin); !mistake.empty()) {
      return mistake;
    }
  }
  // This finds what the source does not show plainly, such as a global generator.
  const Plan small = trial.from_init(1, 4, std::min<std::uint64_t>(plan.grid.steps, 4));
  const PathSample first = trial.sample(small);
  const std::string difference = first_difference(first, trial.sample(small), plan.outputs.columns);
  return difference.empty() ? ""
                            : fmt::format(
                                  "the same paths give other numbers when they are run again ({}); "
                                  "look for a variable that is global, static or never set",
                                  difference);
}

}  // namespace

std::string find_hidden_input(const Trial& trial) {
  const Plugin& plugin = trial.plan().model.plugin;
  return plugin.origin().is_shipped(plugin)
             ? ""
             : trial.recall("hidden input", [&] { return search_for_hidden_input(trial); });
}

void refuse_if_unsound(const Trial& trial) {
  const Plan& plan = trial.plan();
  if (const std::string cause = find_hidden_input(trial); !cause.empty()) {
    refuse("the model {} cannot give repeatable numbers: {}", plan.model.plugin.name(), cause);
  }
  if (const auto bias = std::ranges::find(plan.notes, codes::too_coarse, &Diagnostic::code);
      bias != plan.notes.end()) {
    refuse("{}", bias->message);
  }
}

}  // namespace manypaths
