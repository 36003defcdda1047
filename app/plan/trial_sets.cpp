#include "plan/trial_sets.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/thread_pool.hpp"
#include "exec/engine.hpp"
#include "exec/path_sample.hpp"
#include "stats/reduce.hpp"

namespace manypaths {
namespace {

std::size_t threads_of(const Resources& resources) {
  return resources.threads != 0 ? resources.threads : available_cores();
}

}  // namespace

void share_trials(const Simulation& simulation, const Resources& resources, std::size_t count,
                  const std::function<void(std::size_t)>& work) {
  ThreadPool(simulation.plugin.stack_bytes())
      .share_out(std::min(threads_of(resources), count), count,
                 [&](std::size_t /*thread*/, std::uint64_t i) {
                   throw_if_stopped(resources.stop);
                   work(i);
                 });
}

Resources trial_resources(const Resources& resources) {
  Resources own = one_core();
  own.stop = resources.stop;
  return own;
}

// Starting and observing a path, and the statistics of it, cost as much as some tens of steps.
std::uint64_t paths_within(const Simulation& simulation, std::uint64_t path_steps,
                           std::uint64_t most) {
  return std::clamp<std::uint64_t>(path_steps / simulation.scenarios.rows / (simulation.steps + 32),
                                   MP_TILE_LANES, most);
}

std::optional<Constants> try_prepare(const Preparer& prepare, const Parameters& parameters) {
  try {
    return prepare(parameters);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Summary summary_of(std::span<const double> values) {
  const Moments moments = reduce_leaf({.a = values.data()}, 0, values.size());
  return summarise(moments, moments);
}

TrialSets::TrialSets(const Simulation& simulation, const Resources& resources, const Plugin& plugin,
                     std::span<const Parameters> sets, std::uint64_t paths)
    : columns_(simulation.columns.size()),
      paths_(paths),
      values_(sets.size() * columns_ * paths, mp::not_a_number()) {
  Simulation trial = trial_of(simulation, 0, paths, std::min(simulation.steps, most_trial_steps));
  trial.plugin = plugin;
  const Preparer prepare(simulation, plugin);
  std::vector<std::size_t> accepted;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    if (const std::optional<Constants> constants = try_prepare(prepare, sets[set])) {
      trial.constants.insert(trial.constants.end(), constants->begin(), constants->end());
      accepted.push_back(set);
    }
  }
  trial.scenarios.rows = accepted.size();
  if (accepted.empty()) {
    return;
  }
  Engine(trial, trial_resources(resources)).run_in_turn({0, paths}, [&](const PathBlock& block) {
    for (std::size_t i = 0; i < accepted.size(); ++i) {
      for (std::size_t column = 0; column < columns_; ++column) {
        std::copy_n(block.columns[column] + i * block.scenario_stride, block.paths.count,
                    &values_[(accepted[i] * columns_ + column) * paths + block.paths.first]);
      }
    }
  });
}

Summary TrialSets::combine(std::size_t first, std::size_t column,
                           std::initializer_list<double> weights) const {
  std::vector<double> sums(paths_);
  for (std::size_t set = first; const double weight : weights) {
    const std::span<const double> own = values(set++, column);
    for (std::size_t path = 0; weight != 0 && path < paths_; ++path) {
      sums[path] += weight * own[path];
    }
  }
  return summary_of(sums);
}

void share_scenarios(const Simulation& simulation, const Resources& resources, std::uint64_t paths,
                     const std::function<void(Range)>& work) {
  const std::uint64_t all = simulation.scenarios.rows;
  const std::uint64_t numbers = paths * (simulation.state_rows() + simulation.output_rows());
  const std::uint64_t each =
      std::clamp<std::uint64_t>((1 << 17) / numbers, 1, divide_up(all, threads_of(resources)));
  share_trials(simulation, resources, divide_up(all, each),
               [&](std::size_t i) { work(Range{0, all}.overlap({i * each, each})); });
}

}  // namespace manypaths
