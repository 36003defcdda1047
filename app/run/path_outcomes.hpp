#pragma once

#include "plan/plan.hpp"
#include "stats/path_block.hpp"
#include "stats/totals.hpp"

namespace manypaths {

// Adds to a batch's totals, which have their tallies, what the host works out from single paths:
// the first failures, the paths running at each time, and the checksums. If the block lacks the
// steps taken, those of the failures are left for the caller.
void note_path_outcomes(const Plan& plan, const PathBlock& block, Totals& totals);

}  // namespace manypaths
