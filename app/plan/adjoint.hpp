// When a run takes an adjoint pass, and what that pass is built for.
#pragma once

#include <functional>

#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// Settles whether an adjoint pass takes the parameters' derivatives, and the units of the nodes'
// sums. Refuses what needs such a pass and cannot have one. The simulation must have its constants.
void choose_adjoint(const RunSpec& spec, Simulation& simulation);

// Builds the model with these flags, as BuildOptions::adjoint has them.
using AdjointCompiler = std::function<Plugin(const std::string& definitions, bool is_final)>;

// Gives the simulation its plan, and a plugin with the code for that.
void plan_adjoint(Simulation& simulation, const AdjointCompiler& compile);

}  // namespace manypaths
