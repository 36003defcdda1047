#pragma once

#include "io/results.hpp"
#include "plugin/simulation.hpp"

namespace manypaths {

// The settings, and the arrays that the run will fill. Where it runs is still to be added.
Results blank_results(const Simulation& simulation);

}  // namespace manypaths
