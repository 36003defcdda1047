// The parameters and tables that a run takes derivatives by, and how far they move.
#pragma once

#include <array>

#include "design/simulation.hpp"

namespace manypaths {

// One number among the parameters; in a correlation matrix, also its mirror image.
struct Target {
  const mp_parameter* rule;
  std::vector<std::size_t> offsets;
  std::optional<double> amount;  // of its bump, if that is absolute
};

// Refuses a name that has no derivative. `option` starts that error.
Target find_target(const Simulation& simulation, const std::string& name,
                   const std::string& option = "--sensitivity");

// The parameter down and up. A side that its rule forbids stays at the value.
std::pair<double, double> bumped(double value, const Target& target, double share);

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

}  // namespace manypaths
