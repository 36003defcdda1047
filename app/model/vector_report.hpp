#pragma once

#include <string>

#include "model/compiler.hpp"

namespace manypaths {

// Why g++ left the CPU's loop over paths scalar: the model's line, what it does, and the remedy. It
// is empty if g++ vectorised the loop. The build needs BuildOptions::reports.
std::string why_step_loop_is_scalar(const Built& built, bool is_single, bool is_fused);

}  // namespace manypaths
