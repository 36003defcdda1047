#pragma once

#include "device/backend.hpp"
#include "plan/plan.hpp"
#include "stats/results.hpp"

namespace manypaths {

// The settings, and the arrays that the run will fill. Where it runs is still to be added. The
// model_check takes a trial run, and matters only to a file or to other ranks; without resources
// for it, it is left out.
Results blank_results(const Plan& plan, const Resources* for_check);

}  // namespace manypaths
