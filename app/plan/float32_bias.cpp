#include "plan/float32_bias.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <manypaths/detail/model/score_groups.hpp>
#include <ranges>
#include <set>

#include "core/errors.hpp"
#include "device/cpu/traced_path.hpp"
#include "device/preparer.hpp"
#include "run/pilot.hpp"
#include "run/trial.hpp"
#include "stats/group_estimates.hpp"

namespace manypaths {
namespace {

// The rows in which some parameter is least or greatest, where rounding is likely to be worst.
std::set<std::size_t> extreme_rows(const ParameterTable& variation) {
  std::set<std::size_t> rows{0};
  for (std::size_t name = 0; name < variation.names.size(); ++name) {
    const std::vector<double> values = variation.column(name);
    const auto [least, greatest] = std::ranges::minmax_element(values);
    rows.insert(least - values.begin());
    rows.insert(greatest - values.begin());
  }
  return rows;
}

Plan trial_in(const Plugin& plugin, const Plan& plan, std::size_t scenario, std::size_t row,
              std::uint32_t paths) {
  Plan small = pilot_of(plan, scenario, 1, paths);
  small.model.plugin = plugin;
  small.inputs.path_parameters.reset();
  small.model.constants = std::make_shared<Constants>(
      Preparer(plugin, plan.grid, plan.inputs.tables)(plan.parameters_of(scenario, row)));
  small.outputs.meshes = plan.outputs.meshes;
  small.outputs.score_ranges = plan.outputs.score_ranges;
  return small;
}

struct Sample {
  std::vector<std::vector<double>> columns;
  ScoreSums scores;
};

Sample sample_of(const Trial& trial, const Plan& small) {
  Sample sample{std::vector<std::vector<double>>(small.outputs.columns.size()), {}};
  trial.run(small, [&](BatchResult& batch) {
    for (std::size_t i = 0; i < sample.columns.size(); ++i) {
      std::copy_n(batch.block.columns[i], batch.block.paths.count,
                  std::back_inserter(sample.columns[i]));
    }
    add_scores(sample.scores, std::move(batch.totals.scores));
  });
  return sample;
}

// How far each column ranges along the trial's first path, as seen at a few of its steps.
std::vector<double> ranges_of(const Plan& small, const Resources& resources) {
  TracedPath path(small.program(), small.model.plugin, 0, 0);
  std::vector<double> least(small.outputs.columns.size(), mp::infinity);
  std::vector<double> most(small.outputs.columns.size(), -mp::infinity);
  const std::uint64_t every = 1 + small.grid.steps / 16;
  for (bool is_last = false; !is_last; path.advance(every)) {
    throw_if_stopped(resources.stop);
    is_last = !path.has_steps_left();
    path.finish();
    for (std::size_t i = 0; i < least.size(); ++i) {
      least[i] = std::fmin(least[i], path.value(small.outputs.columns[i]));
      most[i] = std::fmax(most[i], path.value(small.outputs.columns[i]));
    }
  }
  std::ranges::transform(most, least, most.begin(), std::minus());
  return most;
}

double beyond_rounding(double sd, double mean) { return sd > 1e-13 * std::abs(mean) ? sd : 0; }

// The tallies' totals, the weights outside them, and their cells. The trial's groups of paths are
// the same in both precisions, so their differences give the error bars.
void add_mesh_effects(const Plan& small, const std::array<Sample, 2>& samples, double resolution,
                      std::vector<RoundingEffect>& effects) {
  GroupSizes sizes{};
  for (std::uint64_t path = 0; path < small.sampling.paths; ++path) {
    ++sizes.at(mp::detail::score_group(path, 1, false));
  }
  for (const Mesh& mesh : small.outputs.meshes) {
    const auto add = [&](std::size_t first, std::size_t count, const char* part) {
      const GroupSums exact = ScenarioSums(small, samples[0].scores, 0).at(first, count);
      GroupSums gaps = ScenarioSums(small, samples[1].scores, 0).at(first, count);
      for (std::size_t group = 0; group < gaps.size(); ++group) {
        gaps[group] -= exact[group];
      }
      const Estimate gap = estimate_from(gaps, sizes, mesh.quantum);
      if (gap.hits > 0) {
        const Estimate own = estimate_from(exact, sizes, mesh.quantum);
        const double sd = own.std_error * std::sqrt(static_cast<double>(small.sampling.paths));
        // Cells are many, and have few groups behind them, so chance alone gives larger gaps.
        effects.push_back({fmt::format("{} {}", part, mesh.title), gap.mean, gap.std_error,
                           beyond_rounding(sd, own.mean), own.mean, 0, 8, resolution});
      }
    };
    add(mesh.first_sum, mesh.cells(), "the total of");
    add(mesh.first_sum + mesh.cells() + MP_SUM_OUTSIDE, 1, "the weight outside");
    for (std::size_t cell = 0; cell < mesh.cells(); ++cell) {
      add(mesh.first_sum + cell, 1, "a cell of");
    }
  }
}

// The plain paths that have half the run's standard error. What an estimator gains is not known
// yet, so a large gain is assumed. A search takes as many as its goals need.
double telling_paths(const Plan& plan, std::span<const RoundingEffect> effects) {
  if (!plan.sampling.searching) {
    const bool is_reduced = !plan.noise.name().empty() || !plan.outputs.controls.empty();
    return 4 * (is_reduced ? 256 : 1) * static_cast<double>(plan.sampling.paths);
  }
  double paths = 0;
  for (const Goal& goal : plan.methods.leader().goals(plan)) {
    const RoundingEffect& effect = effects[goal.column];
    const double ratio = effect.sd / goal.for_mean(effect.mean);
    paths = std::max(paths, ratio * ratio);
  }
  return 4 * std::min(paths, static_cast<double>(plan.sampling.paths));
}

}  // namespace

// An output without noise has no error bar to hide a bias in. It must keep four digits, and three
// of the distance that it has moved, as far as floats can hold those.
bool RoundingEffect::matters(double paths) const {
  const double spacing = resolution * std::abs(mean);
  double tolerable = sd > 0 ? sd / std::sqrt(paths) : 1e-4 * std::max(std::abs(mean), range);
  if (sd == 0 && range > spacing) {
    tolerable = std::min(tolerable, std::max(1e-3 * range, 4 * spacing));
  }
  return std::abs(bias) > std::max(tolerable, least_errors * std_error) ||
         (sd > 0 && spacing > 0.1 * sd);
}

std::string RoundingEffect::describe() const {
  return fmt::format(
      "{} moves by {:.2g} +- {:.1g}, beside a mean of {:.6g} and a standard deviation of {:.2g}",
      subject, bias, std_error, mean, sd);
}

std::vector<RoundingEffect> measure_rounding(const Trial& trial, const Plugin& reference,
                                             std::size_t scenario, std::size_t row,
                                             std::uint64_t draws) {
  const Plan& plan = trial.plan();
  const Plugin& plugin = plan.model.plugin;
  // A step that draws on demand takes some tens of times as long as another.
  const std::uint64_t step_draws =
      1 + plugin.table().normals_per_step + (plugin.draws_on_demand() ? 16 : 0);
  const auto paths = static_cast<std::uint32_t>(
      std::max<std::uint64_t>(16, std::min(draws / step_draws / plan.grid.steps, draws >> 12)));
  const Plan exact = trial_in(reference, plan, scenario, row, paths);
  const std::array samples{sample_of(trial, exact),
                           sample_of(trial, trial_in(plugin, plan, scenario, row, paths))};
  std::vector<RoundingEffect> effects;
  std::vector<double> ranges;
  const double resolution = plugin.is_single() ? 0x1p-23 : 0x1p-52;
  for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
    std::vector<double> gaps(paths);
    std::ranges::transform(samples[1].columns[column], samples[0].columns[column], gaps.begin(),
                           std::minus());
    const Summary own = summary_of(samples[0].columns[column]);
    const Summary gap = summary_of(gaps);
    RoundingEffect& effect = effects.emplace_back(
        RoundingEffect{plan.outputs.columns[column].name, gap.mean, gap.std_error,
                       beyond_rounding(std::sqrt(own.variance), own.mean), own.mean});
    effect.resolution = resolution;
    if (effect.sd == 0 && effect.bias != 0) {
      ranges = ranges.empty() ? ranges_of(exact, trial.one_thread()) : ranges;
      effect.range = ranges[column];
    }
  }
  add_mesh_effects(exact, samples, resolution, effects);
  return effects;
}

namespace {

Diagnostics try_float32(const Trial& trial) {
  const Plan& plan = trial.plan();
  Diagnostics notes;
  const std::set<std::size_t> extremes = plan.inputs.path_parameters
                                             ? extreme_rows(*plan.inputs.path_parameters)
                                             : std::set<std::size_t>{0};
  const std::vector rows(extremes.begin(), extremes.end());
  std::vector<std::vector<RoundingEffect>> found(plan.scenarios() * rows.size());
  std::vector<double> telling(found.size());
  trial.share(found.size(), [&](std::size_t i) {
    found[i] = measure_rounding(trial, plan.model.plugin.in_doubles(), i / rows.size(),
                                rows[i % rows.size()], (1 << 20) / found.size());
    telling[i] = telling_paths(plan, found[i]);
    std::erase_if(found[i], [&](const RoundingEffect& effect) {
      return !effect.matters(std::max(telling[i], rounding_paths));
    });
  });
  const double max_telling = std::ranges::max(telling);
  for (const bool shows : {true, false}) {
    std::vector<std::string> subjects;
    std::string example;
    for (const RoundingEffect& effect : found | std::views::join) {
      if (effect.matters(max_telling) == shows &&
          std::ranges::count(subjects, effect.subject) == 0) {
        example = subjects.empty() ? effect.describe() : example;
        subjects.push_back(effect.subject);
      }
    }
    if (!subjects.empty()) {
      const std::string message =
          fmt::format("float32 {} too coarse for {}: on trial paths, {}; use --precision double",
                      shows ? "is" : "would, with more paths, be", first_few(subjects), example);
      std::erase_if(subjects,
                    [](const std::string& name) { return name.find(' ') != std::string::npos; });
      notes.warn(shows ? codes::too_coarse : "rounding_bias", message, subjects);
      break;
    }
  }
  return notes;
}

}  // namespace

Diagnostics find_float32_bias(const Trial& trial) {
  const Plan& plan = trial.plan();
  if (!plan.model.plugin.is_single()) {
    return {};
  }
  std::string question = "float32 " + plan.estimator_name() + trial.noise_and_paths();
  for (const Goal& goal : plan.methods.leader().goals(plan)) {
    question += fmt::format(" {} {} {}", goal.column, goal.error, goal.is_relative);
  }
  for (const Mesh& mesh : plan.outputs.meshes) {
    question += mesh.name + pack(mesh.quantum);
    std::ranges::for_each(mesh.axes, [&](const MeshAxis& axis) { question += pack(axis.edges); });
  }
  return trial.recall(question, [&] { return try_float32(trial); });
}

}  // namespace manypaths
