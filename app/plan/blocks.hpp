// Finds out whether neighbouring paths start alike, so that their error bars must come from blocks.
#pragma once

#include "design/simulation.hpp"
#include "input/initial_file.hpp"

namespace manypaths {

// Sets the simulation's block_paths if its rows of parameters or its initial states are
// autocorrelated, or if the states are a filter's particles.
void choose_blocks(const InitialFile& initial, Simulation& simulation);

}  // namespace manypaths
