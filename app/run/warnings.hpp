#pragma once

#include <string>
#include <vector>

#include "run/driver.hpp"

namespace manypaths {

// Reasons to doubt a run's error bars or its repeatability, a sentence each.
std::vector<std::string> find_warnings(const Simulation& simulation, const Outcome& outcome);

// How many paths failed, and the first few; empty if none did.
std::string describe_failures(const Simulation& simulation, const Outcome& outcome);

}  // namespace manypaths
