// Closed forms for gbm's defaults: spot and strike 100, volatility 0.2, rate 0.05, one year.
#pragma once

#include "support/gaussian.hpp"

namespace manypaths::test {

namespace black_scholes {

inline constexpr double spot = 100;
inline constexpr double volatility = 0.2;
inline constexpr double rate = 0.05;
inline constexpr double d1 = (rate + volatility * volatility / 2) / volatility;
inline constexpr double d2 = d1 - volatility;

inline double density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }
inline double forward() { return spot * std::exp(rate); }

// On a lognormal whose logarithm, less that of the spot, has this mean and variance.
inline double call_on(double mean, double variance) {
  const double sd = std::sqrt(variance);
  return spot * std::exp(-rate) *
         static_cast<double>(std::exp(mean + variance / 2) * true_cdf(mean / sd + sd) -
                             true_cdf(mean / sd));
}

// On the geometric average of the ends of n steps. With one step, it is the European call.
inline double geometric_call(double n) {
  return call_on((rate - volatility * volatility / 2) * (n + 1) / (2 * n),
                 volatility * volatility * (n + 1) * (2 * n + 1) / (6 * n * n));
}

inline double call() { return geometric_call(1); }
inline double delta() { return static_cast<double>(true_cdf(d1)); }
inline double vega() { return spot * density(d1); }
inline double rho() { return spot * std::exp(-rate) * static_cast<double>(true_cdf(d2)); }
inline double digital_delta() { return std::exp(-rate) * density(d2) / (spot * volatility); }

}  // namespace black_scholes

}  // namespace manypaths::test
