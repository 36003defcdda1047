#pragma once

#include <cmath>
#include <span>

namespace manypaths::test {

struct TwoPass {
  double mean;
  double variance;
};

// The mean and sample variance of the finite values, in 113-bit arithmetic.
inline TwoPass two_pass(std::span<const double> values) {
#ifdef __SIZEOF_FLOAT128__
  using Quad = __float128;
#else
  using Quad = long double;
#endif
  Quad count = 0;
  Quad sum = 0;
  for (const double value : values) {
    count += std::isfinite(value) ? 1 : 0;
    sum += std::isfinite(value) ? value : 0;
  }
  const Quad mean = sum / count;
  Quad squares = 0;
  for (const double value : values) {
    squares += std::isfinite(value) ? (value - mean) * (value - mean) : 0;
  }
  return {static_cast<double>(mean), static_cast<double>(squares / (count - 1))};
}

}  // namespace manypaths::test
