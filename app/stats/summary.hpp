// What is reported of one series.
#pragma once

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

// Half the width of the 95% interval, by Student's t.
double margin_95(double std_error, double units);

}  // namespace manypaths
