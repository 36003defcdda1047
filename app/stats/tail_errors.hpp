// The standard errors of quantiles and tail means.
//
// For independent paths of equal weight, they follow from the histogram alone. Otherwise the run
// keeps a sum for each level, about the pilot's quantile. That shows by what factor the plan
// changes the variance there, and the same factor is taken to hold at the run's own quantile.
#pragma once

#include "stats/distribution.hpp"
#include "stats/totals.hpp"

namespace manypaths {

inline bool has_plain_tails(const Plan& plan) {
  return plan.unit() == 1 && plan.sampling.block_paths == 0 &&
         plan.noise.generator != Generator::sobol && plan.outputs.weight.empty();
}

}  // namespace manypaths
