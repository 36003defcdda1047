// A sample that holds only a few of its large values usually holds too few of them, and then its
// mean and its spread are both too low. Its standard error is widened to make up for that.
//
// The first term of the Edgeworth expansion of Student's interval (Hall, 1988) asks for a factor
// of about 1 + 2 skewness^2 / n on the variance. The share of the variance that the farthest value
// carries is at least skewness^2 / n, and needs no further sum. The other constants were fitted to
// simulated rare hits and to lognormal and Pareto tails.
#pragma once

#include <span>

#include "stats/moments.hpp"

namespace manypaths {

// The factor on a standard error. `hits` is the effective count of the values that carry the
// variance, and `largest_share` is the farthest one's share of it. The factor is 1 with enough
// hits and no dominant value, and NaN with fewer than three hits, which show no spread of their
// own.
double skew_allowance(double hits, double largest_share);

// Returns the factor for independent values with these moments. It is 1 unless they crowd at one
// extreme, or at 0.
double skew_allowance(const Moments& values);

// The factor for the means of Sobol's replicates. Each has one point in the outermost stratum, and
// where the values have a heavy tail, that point skews it however many others there are.
double replicate_allowance(const Moments& values, std::span<const Moments> replicates);

}  // namespace manypaths
