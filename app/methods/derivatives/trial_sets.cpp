#include "methods/derivatives/trial_sets.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace manypaths {

std::optional<Constants> try_prepare(const Preparer& prepare, const Parameters& parameters) {
  try {
    return prepare(parameters);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

TrialSets::TrialSets(const Trial& trial, const Plugin& plugin, std::span<const Parameters> sets,
                     std::uint64_t paths)
    : columns_(trial.plan().outputs.columns.size()),
      paths_(paths),
      values_(sets.size() * columns_ * paths, mp::not_a_number()) {
  const Plan& plan = trial.plan();
  const Preparer prepare(plugin, plan.grid, plan.inputs.tables);
  Constants all;
  std::vector<std::size_t> accepted;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    if (const std::optional<Constants> constants = try_prepare(prepare, sets[set])) {
      all.insert(all.end(), constants->begin(), constants->end());
      accepted.push_back(set);
    }
  }
  if (accepted.empty()) {
    return;
  }
  Plan small = trial.from_init(0, paths, std::min(plan.grid.steps, max_trial_steps));
  small.model.plugin = plugin;
  small.model.constants = std::make_shared<Constants>(std::move(all));
  small.inputs.scenarios.rows = accepted.size();
  trial.run(small, [&](const BatchResult& batch) {
    const PathBlock& block = batch.block;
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

}  // namespace manypaths
