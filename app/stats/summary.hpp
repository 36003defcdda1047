// What is reported of one series.
#pragma once

#include <span>

#include "stats/moments.hpp"

namespace manypaths {

// Whatever too few values leave undefined is NaN.
struct Summary {
  double mean;
  double variance;  // of the values, with count - 1 as divisor
  double std_error;
  double min;
  double max;
};

// `units` are the moments of the independent sample units: the values, or their groups' means.
Summary summarise(const Moments& values, const Moments& units);

// The units' moments where each is a Sobol replicate.
Moments means_of_replicates(std::span<const Moments> replicates);

// Returns the units' moments where each unit is a group of paths, of which some may have failed.
// The mean m over all paths is then a ratio, and a group with n values and the mean x deviates by
// (x - m) n / (the mean n); see Cochran (1977), Sampling Techniques, on clusters of unequal size.
Moments ratio_units(const Moments& values, Moments groups);

// About how many of the values carry their variance, if they are mostly at or near one extreme:
// Kish's effective count (sum y)^2 / sum y^2 of their distances y from the nearer extreme. It is 0
// if they are all the same, and their count if over a quarter of them are away from the extremes.
double effective_hits(const Moments& moments);

// Whether all values lie at the two extremes, which alone gives so large a mean squared deviation.
inline bool has_two_values(double min, double max, double mean, double mean_square) {
  return min < max && mean_square > (1 - 1e-9) * (max - mean) * (mean - min);
}

// Half the width of the 95% interval, by Student's t.
double margin_95(double std_error, double units);

// It leaves out the values that are not finite.
Summary summary_of(std::span<const double> values);

}  // namespace manypaths
