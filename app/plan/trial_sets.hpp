// Trial paths on the CPU, under several sets of parameters that share their noise.
#pragma once

#include <functional>
#include <optional>

#include "design/preparer.hpp"
#include "device/backend.hpp"
#include "stats/summary.hpp"

namespace manypaths {

// Calls work(i) for each i below the count, on the threads that the run may use.
void share_trials(const Simulation& simulation, const Resources& resources, std::size_t count,
                  const std::function<void(std::size_t)>& work);

// The calling thread alone, which the run's stop request reaches.
Resources trial_resources(const Resources& resources);

// The paths of each scenario that take about this many steps in all: a tile's worth at least.
std::uint64_t paths_within(const Simulation& simulation, std::uint64_t path_steps,
                           std::uint64_t most);

// Nothing if the model refuses the parameters.
std::optional<Constants> try_prepare(const Preparer& prepare, const Parameters& parameters);

// It leaves out the values that are not finite.
Summary summary_of(std::span<const double> values);

class TrialSets {
 public:
  // `plugin` is the simulation's own, or its derivative code, which gives the columns' derivatives.
  TrialSets(const Simulation& simulation, const Resources& resources, const Plugin& plugin,
            std::span<const Parameters> sets, std::uint64_t paths);

  // One for each path; all NaN if the model has refused the set.
  [[nodiscard]] std::span<const double> values(std::size_t set, std::size_t column) const {
    return std::span(values_).subspan((set * columns_ + column) * paths_, paths_);
  }

  // Of each path's weighted sum over consecutive sets, from `first` on.
  [[nodiscard]] Summary combine(std::size_t first, std::size_t column,
                                std::initializer_list<double> weights) const;

 private:
  std::size_t columns_;
  std::uint64_t paths_;
  std::vector<double> values_;
};

// Calls work(scenarios) for runs of scenarios that cover them all, on the run's threads. Each is
// short enough for a few sets of this many paths a scenario to fit in memory.
void share_scenarios(const Simulation& simulation, const Resources& resources, std::uint64_t paths,
                     const std::function<void(Range)>& work);

}  // namespace manypaths
