// How far a difference moves its parameter.
#pragma once

#include <optional>

#include "methods/derivatives/method.hpp"

namespace manypaths {

// Parses NAME=AMOUNT. Refuses an amount that is not above 0.
std::pair<std::string, double> read_absolute_bump(const std::string& text);

// The last amount that was given for this parameter or element, or for its array.
std::optional<double> absolute_bump(const Plan& plan, const std::string& name);

// Such as " of 1% on shared random numbers; spot moves by 0.5", for these parameters.
std::string describe_moves(const Plan& plan, const std::vector<std::string>& names);

}  // namespace manypaths
