// When a run takes an adjoint pass, and what that pass is built for.
#pragma once

#include "methods/derivatives/method.hpp"

namespace manypaths {

// Settles whether an adjoint pass takes the parameters' derivatives, and the units of the nodes'
// sums. Refuses what needs such a pass and cannot have one. The plan must have its constants.
void choose_adjoint(const Resources& resources, Plan& plan);

// Gives the plan its AdjointPlan, and a plugin with the code for that.
void compile_adjoint(const Resources& resources, const Events& events, Plan& plan);

}  // namespace manypaths
