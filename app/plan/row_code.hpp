// A model's usual CPU code takes one row of constants at a time, which leaves the vector lanes idle
// if each path has a row of its own.
#pragma once

#include "device/backend.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// Returns the plan with code whose lanes each read their own row, if that is at hand or worth
// compiling. It gives the same bits.
Plan with_row_code(Plan plan, const Resources& resources, const Events& events);

}  // namespace manypaths
