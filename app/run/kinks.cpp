#include "run/kinks.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/parallel.hpp"
#include "run/legs.hpp"
#include "run/path_sample.hpp"
#include "stats/reduce.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

// Trial paths at five evenly spaced points, from the parameter moved down to the parameter moved
// up.
using Samples = std::array<std::vector<SampledPath>, 5>;
using Weights = std::array<double, 5>;

// These give the change over the whole span at the slope in its middle. The one-sided ones are of
// second order, so for a smooth mean all three agree, however curved it is.
constexpr Weights central{-1, 0, 0, 0, 1};
constexpr Weights forward_less_central{1, 0, -6, 8, -3};
constexpr Weights backward_less_central{3, -8, 6, 0, -1};

Summary combine(const Samples& samples, std::size_t column, const Weights& weights) {
  std::vector<double> values(samples[0].size());
  for (std::size_t path = 0; path < values.size(); ++path) {
    for (std::size_t point = 0; point < weights.size(); ++point) {
      values[path] +=
          weights[point] * (samples[point][path].values[column] - samples[2][path].values[column]);
    }
  }
  const Moments moments = reduce_leaf({.a = values.data()}, 0, values.size());
  return summarise(moments, moments);
}

// The gap must be beyond the trial's own noise, and large enough to matter: over 5% of the
// difference, and over the standard error that the run will have.
bool disagree(const Samples& samples, std::size_t column, std::uint64_t run_paths) {
  const Summary difference = combine(samples, column, central);
  double rounding = 0;
  for (const SampledPath& path : samples[2]) {
    rounding = std::fmax(rounding, 1e-9 * std::abs(path.values[column]));
  }
  const double tolerable =
      std::max({0.05 * std::abs(difference.mean), rounding,
                std::sqrt(difference.variance / static_cast<double>(run_paths))});
  return std::ranges::any_of(std::array{forward_less_central, backward_less_central},
                             [&](const Weights& weights) {
                               const Summary gap = combine(samples, column, weights);
                               return std::abs(gap.mean) > std::max(tolerable, 4.5 * gap.std_error);
                             });
}

// Marks the columns whose differences disagree in this scenario.
void compare_differences(const Simulation& simulation, std::size_t scenario,
                         const std::string& name, std::uint64_t paths, std::vector<bool>& marks) {
  const std::array<Parameters, 2> ends = ends_of_difference(simulation, scenario, name);
  Samples samples;
  try {
    share_out(available_cores(), samples.size(), [&](std::size_t /*thread*/, std::uint64_t point) {
      Simulation trial =
          trial_of(simulation, 1, paths, std::min(simulation.steps, most_trial_steps));
      trial.constants = prepare_constants(
          trial.plugin, interpolate(ends[0], ends[1], static_cast<double>(point) / 4), trial.dt);
      samples[point] = sample_paths(trial, one_core()).paths;
    });
  } catch (const InputError&) {
    marks.assign(marks.size(), true);  // the model refuses a value between two that it takes
    return;
  }
  for (std::size_t column = 0; column < marks.size(); ++column) {
    marks[column] = marks[column] || disagree(samples, column, simulation.paths);
  }
}

}  // namespace

void note_kinks(Simulation& simulation) {
  const Estimator& estimator = simulation.estimator;
  if (!estimator.differences) {
    return;
  }
  const std::vector<std::size_t> scenarios = spread_scenarios(simulation, 16);
  const std::uint64_t trials = scenarios.size() * estimator.sensitivities.size();
  // A step that draws on demand takes some tens of times as long as another.
  const std::uint64_t path_steps = simulation.plugin.draws_on_demand() ? 1 << 18 : 1 << 22;
  const std::uint64_t paths =
      std::clamp<std::uint64_t>(path_steps / trials / simulation.steps, 128, 16384);
  for (const std::string& name : estimator.sensitivities) {
    std::vector<bool> marks(simulation.columns.size());
    for (const std::size_t scenario : scenarios) {
      compare_differences(simulation, scenario, name, paths, marks);
    }
    std::vector<std::string> outputs;
    for (std::size_t column = 0; column < marks.size(); ++column) {
      if (marks[column]) {
        outputs.push_back(simulation.columns[column].name);
      }
    }
    if (!outputs.empty()) {
      simulation.notes.warn(
          "difference_biased",
          fmt::format("the one-sided differences by {} disagree for {}, so a kink or a jump lies "
                      "within the move and the derivative is biased; take a smaller --bump",
                      name, first_few(outputs)),
          outputs);
    }
  }
}

}  // namespace manypaths
