// The further variants of a simulation: for its sensitivities, its step-size check and its levels.
#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// Turns the sensitivities as the user names them into single numbers: an array stands for each of
// its elements. Chooses differences where pathwise derivatives would be wrong or have no code.
void resolve_sensitivities(Simulation& simulation);

// A scenario's parameters at two ends, between which all those of the sensitivities move by
// up to this share, at unrelated paces and some against the others.
std::array<Parameters, 2> span_of_sensitivities(const Simulation& simulation, std::size_t scenario,
                                                double share);

// A scenario's parameters with the one of this sensitivity moved down, and up.
std::array<Parameters, 2> ends_of_difference(const Simulation& simulation, std::size_t scenario,
                                             const std::string& name);

// The constants of all scenarios, with each Real followed by its derivative by this parameter.
Constants derivatives_of_constants(Simulation& simulation, const std::string& name);

// Builds the bumped, derivative and half-step variants, and any levels. Call it after the constants
// are prepared.
void add_variants(Simulation& simulation);

}  // namespace manypaths
