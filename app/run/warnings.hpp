#pragma once

#include <string>
#include <vector>

#include "io/results.hpp"
#include "stats/tally.hpp"

namespace manypaths {

// Below about this many values, their sum is too far from normal for the interval to hold.
inline constexpr std::uint64_t enough_values = 30;

// An estimator that lowers a variance by more than this has left only rounding.
inline constexpr double total_gain = 1e12;

// Reasons to doubt a run's error bars or its repeatability, a sentence each.
std::vector<std::string> find_warnings(const Results& results);

// Whether the step-size check shows that, for this scenario and output.
bool bias_exceeds_noise(const Results& results, const std::vector<std::size_t>& place);

// Over all scenarios: "stopped" or "failed".
std::uint64_t total_of(const Results& results, const std::string& array);

std::vector<FailedPath> first_failures(const Results& results);

// How many paths failed, and the first few; empty if none did.
std::string describe_failures(const Results& results);

}  // namespace manypaths
