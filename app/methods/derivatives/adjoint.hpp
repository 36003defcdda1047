// What an adjoint pass needs of a run, and what it is built for.
#pragma once

#include "methods/derivatives/method.hpp"

namespace manypaths {

// Why the run can have no adjoint pass; empty if it can.
std::string what_bars_adjoint(const Plan& plan);

// Returns how many outputs one pass takes, if the constants move in so many directions.
std::size_t outputs_at_once(const Plan& plan, std::size_t directions);

// Settles the units of the nodes' sums. The plan must have its constants.
void add_node_sums(const Resources& resources, Plan& plan);

// Gives the plan its AdjointPlan, and a plugin with the code for that.
void compile_adjoint(const Resources& resources, const Events& events, Plan& plan);

}  // namespace manypaths
