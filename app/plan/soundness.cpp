#include "plan/soundness.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "exec/path_sample.hpp"
#include "model/origin.hpp"
#include "model/source_checks.hpp"

namespace manypaths {

std::string find_hidden_input(const Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  if (plugin.origin().is_shipped(plugin)) {
    return "";
  }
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
  const Simulation trial = trial_of(simulation, 1, 4, std::min<std::uint64_t>(simulation.steps, 4));
  const PathSample first = sample_paths(trial, one_core());
  const std::string difference =
      first_difference(first, sample_paths(trial, one_core()), simulation.columns);
  return difference.empty() ? ""
                            : fmt::format(
                                  "the same paths give other numbers when they are run again ({}); "
                                  "look for a variable that is global, static or never set",
                                  difference);
}

void refuse_if_unsound(const Simulation& simulation) {
  if (const std::string cause = find_hidden_input(simulation); !cause.empty()) {
    refuse("the model {} cannot give repeatable numbers: {}", simulation.plugin.name(), cause);
  }
  if (const auto bias = std::ranges::find(simulation.notes, codes::too_coarse, &Diagnostic::code);
      bias != simulation.notes.end()) {
    refuse("{}", bias->message);
  }
}

}  // namespace manypaths
