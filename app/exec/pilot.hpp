#pragma once

#include <vector>

#include "device/backend.hpp"
#include "stats/distribution.hpp"

namespace manypaths {

// A simulation that keeps this many paths of some of the scenarios, spread over the run's rows of
// parameters and initial states. Its noise is that of the paths from 0, shared by all scenarios, so
// what it finds of a scenario does not depend on which others there are.
Simulation pilot_of(const Simulation& simulation, std::size_t first_scenario, std::size_t scenarios,
                    std::uint32_t paths);

// The paths that this simulation's pilot should have: a small run gets one of about its own size.
std::uint64_t pilot_size(const Simulation& simulation);

// One histogram grid for each probe of the simulation's SeriesPlan, from its pilot_paths paths of
// each scenario, spread over the run's rows of parameters and initial states. None if the
// statistics need none.
std::vector<HistogramGrid> run_pilot(const Simulation& simulation, const Resources& resources);

}  // namespace manypaths
