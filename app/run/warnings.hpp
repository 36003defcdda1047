#pragma once

#include <string>
#include <vector>

#include "io/results.hpp"

namespace manypaths {

// Below about this many values, their sum is too far from normal for the interval to hold.
inline constexpr std::uint64_t enough_values = 30;

// An estimator that lowers a variance by more than this has left only rounding.
inline constexpr double total_gain = 1e12;

// The run's notes, and the reasons to doubt its error bars or its repeatability.
Diagnostics find_diagnostics(const Results& results);

// Whether the step-size check shows that, for this scenario and output.
bool bias_exceeds_noise(const Results& results, const std::vector<std::size_t>& place);

}  // namespace manypaths
