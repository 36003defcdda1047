// How a run's paths ended, and why the first failed ones did.
#pragma once

#include <string>
#include <vector>

#include "stats/path_counts.hpp"
#include "stats/results.hpp"

namespace manypaths {

inline std::uint64_t all_paths(const Results& results) {
  return results.paths() * results.scenarios();
}

// Sums the array "stopped" or "failed" over all scenarios.
std::uint64_t total_of(const Results& results, const std::string& array);

// Whether the paths were meant to stop. A model whose steps repeat returns a status even if it
// never stops a path, so it counts only if some path has stopped.
bool counts_stops(const Results& results);

std::vector<FailedPath> first_failures(const Results& results);

// Why one of those failed; empty if that is not known.
std::string failure_reason(const Results& results, std::size_t index);

// How many paths failed, and the first few with their reasons; empty if none did.
std::string describe_failures(const Results& results);

}  // namespace manypaths
