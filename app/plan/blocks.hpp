// Finds out whether neighbouring paths start alike, so that their error bars must come from blocks.
#pragma once

#include "input/initial_file.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// Sets the plan's block_paths if its rows of parameters or its initial states are
// autocorrelated, or if the states are a filter's particles.
void choose_blocks(const InitialFile& initial, Plan& plan);

}  // namespace manypaths
