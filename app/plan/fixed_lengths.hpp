// Gives a plan code that is compiled for its axes' lengths, where that pays. No result changes.
#pragma once

#include "device/backend.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// Leaves the plan as it is unless the source shows that the room beyond the lengths is
// unused, and the code is at hand or will save more time than compiling it takes.
Plan with_fixed_lengths(Plan plan, const Resources& resources, const Events& events);

}  // namespace manypaths
