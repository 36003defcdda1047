// Gives a plan code that is compiled for its axes' lengths, where that pays. No result changes.
#pragma once

#include "design/simulation.hpp"
#include "device/backend.hpp"

namespace manypaths {

// Leaves the simulation as it is unless the source shows that the room beyond the lengths is
// unused, and the code is at hand or will save more time than compiling it takes.
void fix_axis_lengths(Simulation& simulation, const Resources& resources, const Events& events);

}  // namespace manypaths
