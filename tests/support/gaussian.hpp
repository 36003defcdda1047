// The normal distribution in long double, from libm: 11 bits finer than what it checks.
#pragma once

#include <cmath>
#include <numbers>

namespace manypaths::test {

inline long double true_cdf(long double x) {
  return std::erfc(-x / std::numbers::sqrt2_v<long double>) / 2;
}

// Newton's method on log Phi, which is concave, so it converges from any start.
inline long double true_quantile(long double p) {
  const long double lower = p > 0.5L ? 1 - p : p;
  long double x = -std::sqrt(-2 * std::log(2 * lower));
  for (int i = 0; i < 8; ++i) {
    const long double density =
        std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<long double>);
    const long double cdf = true_cdf(x);
    x -= std::log1p((cdf - lower) / lower) * cdf / density;
  }
  return p > 0.5L ? -x : x;
}

}  // namespace manypaths::test
