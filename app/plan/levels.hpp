// What --total-error and --check-step must know of the steps before they compare any.
#pragma once

#include "design/simulation.hpp"
#include "device/backend.hpp"

namespace manypaths {

// Warns if --check-step cannot see a peak of a table.
void note_unresolved_peaks(Simulation& simulation);

// A multilevel run judges its bias by its finest levels, which can all be too coarse to show some
// feature of the model. So this reads the tables, and takes a few paths through every level up to
// 2,048 steps. It sets least_step_levels to reach each feature, and refuses a model whose levels
// cannot be compared.
//
// Returns the count of steps to start from, which is above the run's own if paths blow up at those.
std::uint64_t survey_levels(Simulation& simulation, const Resources& resources);

}  // namespace manypaths
