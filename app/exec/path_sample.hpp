// A few paths' whole results in memory, for comparing one way of running with another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/backend.hpp"

namespace manypaths {

// A longer run's trial is cut short, since longer steps would make another model of it.
inline constexpr std::uint64_t most_trial_steps = 16384;

struct SampledPath {
  int status;
  std::int64_t steps_taken;
  std::vector<double> values;  // one a column
};

struct PathSample {
  std::uint64_t first_path;
  std::vector<SampledPath> paths;
};

// Of the first scenario. The simulation must store its paths.
PathSample sample_paths(const Simulation& simulation, const Resources& resources);

Resources one_core();

// The first scenarios, from the model's init, on plain noise that they share, with their paths
// stored.
Simulation trial_of(const Simulation& simulation, std::size_t scenarios, std::uint64_t paths,
                    std::uint64_t steps);

// Up to `most` of the simulation's scenarios, evenly spread from its first to its last.
std::vector<std::size_t> spread_scenarios(const Simulation& simulation, std::size_t most);

// A scenario's parameters, with this row of any path parameters.
Parameters parameters_of(const Simulation& simulation, std::size_t scenario, std::size_t row = 0);

// A hash of a few short paths. It can tell apart two builds of one source whose headers differ.
// Empty for a model that is exempt from the same-bits guarantee.
std::string model_check(const Simulation& simulation);

// The first difference in any bit between `part` and the same paths of `whole`; empty if there is
// none.
std::string first_difference(const PathSample& whole, const PathSample& part,
                             const std::vector<Column>& columns);

}  // namespace manypaths
