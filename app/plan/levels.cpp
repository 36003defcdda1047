#include "plan/levels.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "design/goals.hpp"
#include "exec/engine.hpp"
#include "plan/table_peaks.hpp"
#include "stats/step_levels.hpp"

namespace manypaths {
namespace {

constexpr std::uint64_t trial_paths = 64;
constexpr std::uint64_t finest_trial_steps = 2048;

using Trial = std::vector<StepLevel>;  // of one goal in one scenario, by level

// As [scenario][goal].
std::vector<Trial> try_levels(const Simulation& simulation, const std::vector<Goal>& goals,
                              Resources resources) {
  resources.kind = BackendKind::cpu;
  resources.batch = trial_paths;
  Engine engine(simulation, resources);
  std::vector<Trial> trials(simulation.scenarios.rows * goals.size());
  for (std::size_t level = 0;
       level < simulation.possible_step_levels && simulation.steps << level <= finest_trial_steps;
       ++level) {
    const Totals totals = engine.runner().run({0, trial_paths}, engine.stop(), level).totals;
    const Estimates estimates(simulation, totals);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      trials[i].push_back(StepLevel::of(simulation, estimates, level, i / goals.size(),
                                        goals[i % goals.size()].column));
    }
  }
  return trials;
}

// The finest level whose correction is surely too large to leave out, or at which most paths begin
// to move far more than at the levels before; 0 if there is none.
std::size_t finest_needed_level(const Trial& levels, const Goal& goal) {
  const double error = goal.for_mean(levels.back().values.mean_high);
  for (std::size_t i = levels.size(); i-- > 1;) {
    const Estimate& correction = levels[i].correction;
    const double earlier =
        i < 3 ? mp::infinity : std::max(levels[i - 1].variance(), levels[i - 2].variance());
    if (std::abs(correction.mean) - 4 * correction.std_error > error / 2 ||
        (levels[i].variance() > std::max(8 * earlier, error * error) &&
         4 * levels[i].nonzero >= trial_paths)) {
      return i;
    }
  }
  return 0;
}

// How many of the coarsest levels blow up, or lose paths that the finest keeps.
std::size_t unstable_levels(const Trial& levels) {
  const auto variance = [](const StepLevel& level) {
    return summarise(level.values, level.values).variance;
  };
  const auto is_unstable = [&](const StepLevel& level) {
    const double reach = std::max(-levels.back().values.min, levels.back().values.max);
    return (blows_up(variance(level), variance(levels.back())) &&
            !(std::max(-level.values.min, level.values.max) < 1000 * reach)) ||
           (levels.back().values.count == trial_paths && 2 * level.values.count < trial_paths);
  };
  return levels.rend() - std::find_if(levels.rbegin() + 1, levels.rend(), is_unstable);
}

}  // namespace

void note_unresolved_peaks(Simulation& simulation) {
  if (!simulation.check_step) {
    return;
  }
  if (const TablePeak peak = narrowest_peak(simulation); peak.halvings > 1) {
    simulation.notes.warn(
        codes::peak_unresolved,
        fmt::format("--check-step gives no number, since both step sizes are too long for {}; "
                    "take steps at least {} times as short",
                    peak.description, 1 << std::min<std::size_t>(peak.halvings, 30)));
  }
}

std::uint64_t survey_levels(Simulation& simulation, const Resources& resources) {
  if (const auto invalid =
          std::ranges::find(simulation.notes, codes::step_check_invalid, &Diagnostic::code);
      invalid != simulation.notes.end()) {
    refuse("{}", invalid->message);
  }
  const TablePeak peak = narrowest_peak(simulation);
  if (peak.halvings + 2 > simulation.possible_step_levels) {
    refuse(
        "--total-error cannot halve {} often enough to follow {}; start from more --steps, or "
        "give --times that end on the table's nodes",
        counted(simulation.steps, "step"), peak.description);
  }
  // One level more must show that the corrections fall again.
  simulation.least_step_levels = peak.halvings + 2;
  const std::vector<Goal> goals = goals_of(simulation, simulation.total_errors, "--total-error");
  const std::vector<Trial> trials = try_levels(simulation, goals, resources);
  std::size_t unstable = 0;
  for (std::size_t i = 0; i < trials.size() && !trials[i].empty(); ++i) {
    simulation.least_step_levels = std::max<std::uint64_t>(
        simulation.least_step_levels, finest_needed_level(trials[i], goals[i % goals.size()]) + 1);
    unstable = std::max(unstable, unstable_levels(trials[i]));
  }
  // Rare paths still blow up at the first steps that the trial's few paths bear.
  return simulation.steps << (unstable > 0 ? unstable + 2 : 0);
}

}  // namespace manypaths
