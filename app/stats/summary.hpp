// What is reported of one output.
#pragma once

#include <cstdint>

#include "stats/moments.hpp"

namespace manypaths {

// Whatever too few values leave undefined is NaN.
struct Summary {
  std::uint64_t count;
  double mean;
  double variance;  // of the values, with count - 1 as divisor
  double std_error;
  double ci95_low;
  double ci95_high;
  double min;
  double max;
};

Summary summarise(const Moments& moments);

// The 97.5% point of Student's t.
double student_t_975(std::uint64_t degrees_of_freedom);

}  // namespace manypaths
