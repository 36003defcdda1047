// From a simulation and its totals to its results.
#pragma once

#include "io/results.hpp"
#include "run/checkpoint.hpp"

namespace manypaths {

// The settings, and the arrays that the run will fill. Where it runs is still to be added.
Results outline_results(const Simulation& simulation);

// Gives the results the arrays of their design, with nothing known yet.
void reset_arrays(Results& results);

// From a checkpoint that has every path. Without its outlines, what rests on them stays unknown.
void fill_results(const Checkpoint& done, Results& results);

}  // namespace manypaths
