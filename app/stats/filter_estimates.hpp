// A particle filter's estimates and their errors, from its islands' records.
#pragma once

#include "stats/estimates.hpp"

namespace manypaths {

// Fills in one scenario's part of the filter's arrays.
void estimate_filter(const Estimates& estimates, std::size_t scenario, Results& results);

}  // namespace manypaths
