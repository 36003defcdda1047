// From a run's totals to its statistics.
#pragma once

#include "io/results.hpp"
#include "run/checkpoint.hpp"

namespace manypaths {

// From a checkpoint that has every path. Without its outlines, what rests on them stays unknown.
void fill_results(const Checkpoint& done, Results& results);

}  // namespace manypaths
