// A particle filter's estimates and their errors, from its islands' records.
#pragma once

#include "stats/estimates.hpp"

namespace manypaths {

// Whether an observation lies so far out that only the nearest particle of each island has weight.
// The estimates can then be off by any amount.
bool rests_on_one_particle(double effective_size, double particles);

// Fills in one scenario's part of the filter's arrays.
void estimate_filter(const Estimates& estimates, std::size_t scenario, Results& results);

}  // namespace manypaths
