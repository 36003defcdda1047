// Decides, for each output and parameter, whether its pathwise derivative can be trusted, and how
// far differences move.
#pragma once

#include "device/backend.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// An unsound derivative goes by differences. It is withheld instead if the user chose the method,
// or if it has no differences. The result does not depend on the seed or on the count of paths.
// Call it once the plan has its constants and its method, and before it gets its coupled programs.
void check_derivatives(const RunSpec& spec, const Resources& resources, Plan& plan);

}  // namespace manypaths
