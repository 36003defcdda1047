// A run's results, for people and for programs.
#pragma once

#include <string>

#include "stats/results.hpp"

namespace manypaths {

// What the run's methods say of it as a whole.
RunSummary summary_of(const Results& results);

std::string text_report(const Results& results);
std::string json_report(const Results& results);

// What there is to say of an unfinished run.
std::string partial_report(const Results& results, std::uint64_t paths_done);

}  // namespace manypaths
