// Numbers as a report prints them: no more digits than their errors leave meaningful.
#pragma once

#include "stats/results.hpp"

namespace manypaths {

// `value`, down to the place of the `digits`-th significant digit of `scale`.
std::string rounded(double value, double scale, int digits);

// "1.23 +- 0.45", from the arrays KIND_mean and KIND_std_error.
std::string with_error(const Results& results, const std::string& kind, const Place& place);

// A value in the units of {scenario, output}, as far as three digits of that output's spread.
std::string to_spread(double value, const Results& results, const Place& place);

}  // namespace manypaths
