// The standard errors of quantiles and tail means.
//
// For independent paths of equal weight, they follow from the histogram alone. Otherwise the run
// keeps a sum for each level, about the pilot's quantile. That shows by what factor the design
// changes the variance there, and the same factor is taken to hold at the run's own quantile.
#pragma once

#include "stats/distribution.hpp"
#include "stats/totals.hpp"

namespace manypaths {

inline bool has_plain_tails(const Design& design) {
  return design.unit() == 1 && design.block_paths == 0 && design.generator != Generator::sobol &&
         design.weight.empty();
}

}  // namespace manypaths
