#pragma once

#include "design/simulation.hpp"
#include "stats/results.hpp"

namespace manypaths {

// The settings, and the arrays that the run will fill. Where it runs is still to be added. The
// model_check takes a trial run, and matters only to a file or to other ranks.
Results blank_results(const Simulation& simulation, bool with_model_check);

}  // namespace manypaths
