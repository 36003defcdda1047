#include "methods/multilevel/survey.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "methods/multilevel/method.hpp"
#include "methods/multilevel/step_levels.hpp"
#include "plan/table_peaks.hpp"
#include "run/engine.hpp"

namespace manypaths {
namespace {

constexpr std::uint64_t trial_paths = 64;
constexpr std::uint64_t finest_trial_steps = 2048;

using TriedLevels = std::vector<StepLevel>;  // of one goal in one scenario, by level

// As [scenario][goal].
std::vector<TriedLevels> try_levels(const Trial& trial, const std::vector<Goal>& goals) {
  const Plan& plan = trial.plan();
  Resources resources = trial.all_threads();
  resources.batch = trial_paths;
  Engine engine(plan, resources);
  std::vector<TriedLevels> trials(plan.scenarios() * goals.size());
  for (std::size_t level = 0; level < plan.methods.leader().strata().size() &&
                              plan.grid.steps << level <= finest_trial_steps;
       ++level) {
    const Totals totals = engine.runner().run({0, trial_paths}, engine.stop(), level).totals;
    const Estimates estimates(plan, totals);
    for (std::size_t i = 0; i < trials.size(); ++i) {
      trials[i].push_back(
          StepLevel::of(plan, estimates, level, i / goals.size(), goals[i % goals.size()].column));
    }
  }
  return trials;
}

// The finest level whose correction is surely too large to leave out, or at which most paths begin
// to move far more than at the levels before; 0 if there is none.
std::size_t finest_needed_level(const TriedLevels& levels, const Goal& goal) {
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
std::size_t unstable_levels(const TriedLevels& levels) {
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

LevelSurvey survey_levels(const Trial& trial) {
  const Plan& plan = trial.plan();
  if (const auto invalid =
          std::ranges::find(plan.notes, codes::step_check_invalid, &Diagnostic::code);
      invalid != plan.notes.end()) {
    refuse("{}", invalid->message);
  }
  const TablePeak peak = narrowest_peak(plan);
  if (peak.halvings + 2 > plan.methods.leader().strata().size()) {
    refuse(
        "--total-error cannot halve {} often enough to follow {}; start from more --steps, or "
        "give --times that end on the table's nodes",
        counted(plan.grid.steps, "step"), peak.description);
  }
  // One level more must show that the corrections fall again.
  std::uint64_t least_levels = peak.halvings + 2;
  const std::vector<Goal> goals = plan.methods.leader().goals(plan);
  const std::vector<TriedLevels> trials =
      trial.recall("levels " + join(texts_of(plan.methods.get<Multilevel>().total_errors)) +
                       trial.noise_and_paths(),
                   [&] { return try_levels(trial, goals); });
  std::size_t unstable = 0;
  for (std::size_t i = 0; i < trials.size() && !trials[i].empty(); ++i) {
    least_levels = std::max<std::uint64_t>(
        least_levels, finest_needed_level(trials[i], goals[i % goals.size()]) + 1);
    unstable = std::max(unstable, unstable_levels(trials[i]));
  }
  // Rare paths still blow up at the first steps that the trial's few paths bear.
  return {least_levels, plan.grid.steps << (unstable > 0 ? unstable + 2 : 0)};
}

}  // namespace manypaths
