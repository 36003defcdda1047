// An output may be infinite or NaN at an observation time on a path that ends well. The statistics
// of the other paths would then be biased, so that time has none.
#pragma once

#include "stats/results.hpp"

namespace manypaths {

void withhold_times_with_missing_values(Results& results);
void warn_of_missing_values(const Results& results, Diagnostics& warnings);

}  // namespace manypaths
