// The further variants of a simulation: for its sensitivities, its step-size check and its levels.
#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// The constants of all scenarios, with each Real followed by its derivative by this parameter.
Constants derivatives_of_constants(Simulation& simulation, const std::string& name);

// Builds the bumped, derivative and half-step variants, and any levels. Call it after the constants
// are prepared.
void add_variants(Simulation& simulation);

}  // namespace manypaths
