// The parameters and tables that a run takes derivatives by, and how far they move.
#pragma once

#include <array>

#include "methods/derivatives/method.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// One number among the parameters; in a correlation matrix, also its mirror image.
struct Target {
  const mp_parameter* rule;
  std::vector<std::size_t> offsets;
  std::optional<double> amount;  // of its bump, if that is absolute
};

// Refuses a name that has no derivative. `option` starts that error.
Target find_target(const Plan& plan, const std::string& name,
                   const std::string& option = "--sensitivity");

// What a bump is a share of: the value's size, or 1 for a value of 0.
double bump_unit(double value);

// The parameter down and up. A side that its rule forbids stays at the value.
std::pair<double, double> bumped(double value, const Target& target, double share);

// Turns the sensitivities as the user names them into single numbers: an array stands for each of
// its elements. Chooses differences where pathwise derivatives have no code.
void resolve_sensitivities(const RunSpec& spec, Plan& plan);

// The parameters with the target moved down, and up, by its absolute bump or else by this share.
std::array<Parameters, 2> ends_of_difference(const Parameters& middle, const Target& target,
                                             double share);

// Moves the target down and up by this share, and ignores any absolute bump.
std::array<Parameters, 2> moved_by_share(const Parameters& middle, Target target, double share);

// The parameters as derivative code takes them: each value, followed by the rate at which it moves.
Parameters with_rates(const Parameters& parameters, const std::vector<double>& rates);

}  // namespace manypaths
