#include "plan/single_trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/limits.hpp"
#include "core/thread_pool.hpp"
#include "design/preparer.hpp"
#include "exec/path_sample.hpp"
#include "exec/pilot.hpp"
#include "stats/reduce.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

// Rounding adds up over the steps, so a trial takes them all, up to this many.
constexpr std::uint64_t most_steps = 1 << 17;
constexpr std::size_t most_trials = 64;

// The rows in which some parameter is least or greatest, where rounding is likely to be worst.
std::set<std::size_t> extreme_rows(const Variation& variation) {
  std::set<std::size_t> rows{0};
  for (std::size_t name = 0; name < variation.names.size(); ++name) {
    const std::vector<double> values = variation.column(name);
    const auto [least, greatest] = std::ranges::minmax_element(values);
    rows.insert(least - values.begin());
    rows.insert(greatest - values.begin());
  }
  return rows;
}

// It leaves out the values that are NaN.
Summary summary_of(const std::vector<double>& values) {
  const Moments moments = reduce_leaf({.a = values.data()}, 0, values.size());
  return summarise(moments, moments);
}

std::vector<SampledPath> sample_in(const Plugin& plugin, const Simulation& simulation,
                                   std::size_t scenario, std::size_t row, std::uint32_t paths) {
  Simulation trial = pilot_of(simulation, scenario, 1, paths);
  trial.plugin = plugin;
  trial.path_parameters.reset();
  trial.constants = Preparer(simulation, plugin)(parameters_of(simulation, scenario, row));
  trial.steps = std::min(simulation.steps, most_steps);
  return sample_paths(trial, one_core()).paths;
}

}  // namespace

bool RoundingEffect::matters(std::uint64_t paths) const {
  const double tolerable =
      sd > 0 ? sd / std::sqrt(static_cast<double>(paths)) : 1e-4 * std::abs(mean);
  return std::abs(bias) > std::max(tolerable, 4.5 * std_error) ||
         (sd > 0 && 0x1p-23 * std::abs(mean) > 0.1 * sd);
}

std::string RoundingEffect::describe() const {
  return fmt::format(
      "{} moves by {:.2g} +- {:.1g}, beside a mean of {:.6g} and a standard deviation of {:.2g}",
      output, bias, std_error, mean, sd);
}

std::vector<RoundingEffect> measure_rounding(const Simulation& simulation, std::size_t scenario,
                                             std::size_t row, std::uint64_t draws) {
  const Plugin& plugin = simulation.plugin;
  // A step that draws on demand takes some tens of times as long as another.
  const std::uint64_t step_draws =
      1 + plugin.table().normals_per_step + (plugin.draws_on_demand() ? 16 : 0);
  const auto paths = static_cast<std::uint32_t>(
      std::max<std::uint64_t>(16, std::min(draws / step_draws / simulation.steps, draws >> 12)));
  std::array<std::vector<SampledPath>, 2> samples;
  ThreadPool(simulation.plugin.stack_bytes())
      .share_out(available_cores(), samples.size(), [&](std::size_t /*thread*/, std::uint64_t i) {
        samples[i] =
            sample_in(i == 0 ? plugin.in_doubles() : plugin, simulation, scenario, row, paths);
      });
  std::vector<RoundingEffect> effects;
  for (std::size_t column = 0; column < simulation.columns.size(); ++column) {
    std::vector<double> exact(paths);
    std::vector<double> gaps(paths);
    for (std::size_t path = 0; path < paths; ++path) {
      exact[path] = samples[0][path].values[column];
      gaps[path] = samples[1][path].values[column] - exact[path];
    }
    const Summary own = summary_of(exact);
    const Summary gap = summary_of(gaps);
    const double sd = std::sqrt(own.variance);
    effects.push_back({simulation.columns[column].name, gap.mean, gap.std_error,
                       sd > 1e-13 * std::abs(own.mean) ? sd : 0, own.mean});
  }
  return effects;
}

void note_rounding(Simulation& simulation) {
  if (!simulation.plugin.is_single()) {
    return;
  }
  const std::uint64_t paths =
      std::max<std::uint64_t>(simulation.searching ? 0 : simulation.paths, rounding_paths);
  const std::set<std::size_t> rows = simulation.path_parameters
                                         ? extreme_rows(*simulation.path_parameters)
                                         : std::set<std::size_t>{0};
  std::vector<std::pair<std::size_t, std::size_t>> trials;
  for (const std::size_t scenario : extreme_rows(simulation.scenarios)) {
    for (const std::size_t row : rows) {
      trials.emplace_back(scenario, row);
    }
  }
  if (trials.size() > most_trials) {
    simulation.notes.warn("rounding_unmeasured",
                          fmt::format("float32 was compared with float64 at only {} of the {} "
                                      "extremes of the parameters that vary",
                                      most_trials, trials.size()));
    trials.resize(most_trials);
  }
  std::vector<std::string> outputs;
  std::string example;
  for (const auto& [scenario, row] : trials) {
    for (const RoundingEffect& effect :
         measure_rounding(simulation, scenario, row, (1 << 20) / trials.size())) {
      if (effect.matters(paths) && std::ranges::count(outputs, effect.output) == 0) {
        example = outputs.empty() ? effect.describe() : example;
        outputs.push_back(effect.output);
      }
    }
  }
  if (!outputs.empty()) {
    simulation.notes.warn(
        "rounding_bias",
        fmt::format("float32 is too coarse for {}: on trial paths, {}; use --precision double",
                    first_few(outputs), example),
        outputs);
  }
  if (simulation.steps > most_steps) {
    simulation.notes.warn("rounding_unmeasured",
                          fmt::format("float32 loses more of each step's change the more steps "
                                      "there are, and only the first {} were compared with float64",
                                      with_commas(most_steps)));
  }
}

}  // namespace manypaths
