#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "stats/distribution.hpp"

namespace manypaths {

// One outline for each probe of the simulation's SeriesPlan, from pilot_paths paths of each
// scenario, spread over the run's rows of parameters and initial states. None if the statistics
// need none.
std::vector<Outline> run_pilot(const Simulation& simulation, const Resources& resources);

}  // namespace manypaths
