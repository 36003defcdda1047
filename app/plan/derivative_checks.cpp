#include "plan/derivative_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "plan/exercise.hpp"
#include "plan/inputs.hpp"
#include "plan/jumps.hpp"
#include "plan/kinks.hpp"
#include "plan/pathwise_trial.hpp"
#include "plan/targets.hpp"

namespace manypaths {
namespace {

const char* reason_for(Flaw flaw) {
  switch (flaw) {
    case Flaw::jump:
      return "a pathwise derivative is wrong where an output jumps";
    case Flaw::not_finite:
      return "some paths have no finite derivative";
    case Flaw::kink:
    case Flaw::slight_kink:
      return "the paths sit on a kink or a jump, where a pathwise derivative is one-sided at best";
    case Flaw::heavy_tail:
      return "a few paths have enormous derivatives, as near the root of 0 or in a chaotic model";
    case Flaw::unsearched:
      break;
  }
  return "the model could not be searched for jumps in a short time; --pathwise searches anyway";
}

Flaws find_flaws(const Simulation& simulation, const Resources& resources, bool thorough) {
  const Jumps jumps = find_jumps(simulation, resources, thorough);
  Flaws flaws;
  for (std::size_t column = 0; !jumps.is_complete && column < simulation.columns.size(); ++column) {
    for (const std::string& name : simulation.sensitivities) {
      flaws[{name, column}] = {Flaw::unsearched};
    }
  }
  if (jumps.is_complete) {
    flaws = try_pathwise_derivatives(simulation, resources);
    for (const auto& [pair, size] : jumps.sizes) {
      flaws[pair] = {Flaw::jump, size};
    }
  }
  return flaws;
}

// A jump or a kink may lie in any row of --path-params, so each is tried. The constants are already
// in this order.
Simulation with_rows_as_scenarios(Simulation simulation) {
  const Variation rows = std::exchange(simulation.path_parameters, std::nullopt).value();
  if (simulation.scenarios.rows * rows.rows > most_scenarios) {
    refuse(
        "--pathwise searches every row of --path-params in every scenario for jumps, and takes {} "
        "of those; leave it out, to get differences",
        with_commas(most_scenarios));
  }
  simulation.scenarios = combine(simulation.scenarios, rows);
  simulation.paths = std::exchange(simulation.replicates, 1);
  return simulation;
}

void explain(const Flaws& flaws, bool is_chosen, Simulation& simulation) {
  std::map<std::pair<std::string, Flaw>, std::vector<std::string>> outputs_by_cause;
  for (const auto& [pair, finding] : flaws) {
    outputs_by_cause[{pair.first, finding.flaw}].push_back(simulation.columns[pair.second].name);
  }
  for (const auto& [cause, outputs] : outputs_by_cause) {
    const auto& [name, flaw] = cause;
    const std::string subject = fmt::format("the derivative of {} by {}", first_few(outputs), name);
    if (std::ranges::count(simulation.differenced, name) > 0) {
      simulation.notes.note(
          "differences_chosen",
          fmt::format("{} is taken by differences, since {}", subject, reason_for(flaw)), outputs);
      continue;
    }
    const char* remedy = std::ranges::count(simulation.table_sensitivities, name) > 0
                             ? "smooth the output with mp::smooth_step"
                         : is_chosen ? "leave out --pathwise and --adjoint, to get differences"
                                     : "try --differences with a smaller --bump";
    simulation.notes.warn(
        flaw == Flaw::jump ? codes::output_jumps : "derivative_withheld",
        fmt::format("{} is withheld, since {}; {}", subject, reason_for(flaw), remedy), outputs);
  }
}

}  // namespace

void check_derivatives(const RunSpec& spec, const Resources& resources, Simulation& simulation) {
  const bool has_tables = !simulation.table_sensitivities.empty();
  const bool is_chosen = spec.adjoint || spec.given.contains("pathwise");
  Flaws flaws;
  if (!simulation.differences && (has_tables || !simulation.sensitivities.empty())) {
    flaws = simulation.path_parameters
                ? find_flaws(with_rows_as_scenarios(simulation), resources, true)
                : find_flaws(simulation, resources, is_chosen || has_tables);
  }
  for (const auto& [pair, finding] : flaws) {
    if (finding.flaw == Flaw::slight_kink) {
      simulation.kink_gaps[{pair.first, simulation.columns[pair.second].name}] = finding.size;
    }
  }
  std::erase_if(flaws, [](const auto& entry) { return entry.second.flaw == Flaw::slight_kink; });
  for (const std::string& name : simulation.sensitivities) {
    const auto next = flaws.lower_bound({name, 0});
    if (!is_chosen && next != flaws.end() && next->first.first == name &&
        least_span(simulation, find_target(simulation, name)) > 0) {
      simulation.differenced.push_back(name);
    }
  }
  explain(flaws, is_chosen, simulation);

  const bool has_own_share =
      spec.bump != Settings().bump || (spec.has("bump") && spec.absolute_bumps.empty());
  // The trials lack an exercise rule, and each further variant must fit its own. The rules' noise
  // is far above the bias of the default bump.
  const bool has_rule = fits_exercise_rule(simulation.plugin, simulation);
  choose_bumps(simulation, resources, !has_own_share && !has_rule, flaws);
  simulation.bias_sums = simulation.moved_count() > 0 && (!has_rule || spec.has("bump"));

  std::map<std::string, double> spans;
  for (const std::string& name : simulation.differenced) {
    spans[name] = least_span(simulation, find_target(simulation, name));
  }
  for (const auto& [pair, finding] : flaws) {
    const double span = spans[pair.first];
    simulation.derivative_flaws[{pair.first, simulation.columns[pair.second].name}] =
        span > 0 && finding.flaw == Flaw::jump ? finding.size / span : 0;
  }
}

}  // namespace manypaths
