// The raw state keeps 0 in the empty slots of a list, which would count in the statistics of its
// items. So a slot has none unless every path has filled it.
#pragma once

#include "stats/results.hpp"

namespace manypaths {

void withhold_empty_slots(Results& results);
void warn_of_empty_slots(const Results& results, Diagnostics& warnings);

}  // namespace manypaths
