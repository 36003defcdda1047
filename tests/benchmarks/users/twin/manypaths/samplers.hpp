// The samplers that draw on demand, on top of the back end's uniform, normal and exponential.
#pragma once

#include "declarations.hpp"

namespace twin {

// From this mean on, rejection is quicker than a search from zero.
inline constexpr double rejection_mean = 20;

MP_FN double log_factorial(double k) {
  double divisor = 1;
  while (k < 9) {
    divisor *= ++k;
  }
  const double inverse = 1 / k, square = inverse * inverse;
  const double series = inverse * (1. / 12 - square * (1. / 360 - square * (1. / 1260)));
  const double stirling = (k + 0.5) * mp::log(k) - k + 0.9189385332046728 + series;
  return divisor == 1 ? stirling : stirling - mp::log(divisor);
}

// Inverts a distribution in which P(k + 1) = P(k) (ratio - k decline) / (k + 1). Both sides of the
// comparison are scaled by k!, which saves the divisions. The limit guards against rounding.
MP_FN double search_from_zero(double u, double mass, double ratio, double decline) {
  double k = 0;
  while (u > mass && k < 120) {
    k += 1;
    u = (u - mass) * k;
    mass *= ratio;
    ratio -= decline;
  }
  return k;
}

// This is Hörmann's PTRS (1993).
MP_FN double poisson_by_rejection(auto& random, double mean) {
  const double b = 0.931 + 2.53 * mp::sqrt(mean), a = 0.02483 * b - 0.059;
  while (true) {
    const double u = random.uniform() - 0.5, v = random.uniform(), margin = 0.5 - mp::abs(u);
    const double k = mp::floor((2 * a / margin + b) * u + mean + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) {
      return k;
    }
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (k >= 0 && mp::log(height) <= k * mp::log(mean) - mean - log_factorial(k)) {
      return k;
    }
  }
}

// Tells whether the height is within P(k) / P(mode), which near the mode is a short product.
MP_FN bool is_under_binomial(double height, double k, double n, double p) {
  const double mode = mp::floor((n + 1) * p), odds = p / (1 - p);
  if (mp::abs(k - mode) > 30) {
    return mp::log(height) <= (k - mode) * mp::log(odds) + log_factorial(mode) +
                                  log_factorial(n - mode) - log_factorial(k) - log_factorial(n - k);
  }
  double above = 1, below = 1;
  for (double i = mp::min(k, mode) + 1; i <= mp::max(k, mode); ++i) {
    above *= odds * (n + 1 - i);
    below *= i;
  }
  return k > mode ? height * below <= above : height * above <= below;
}

// This is Hörmann's BTRS (1993), for p up to a half.
MP_FN double binomial_by_rejection(auto& random, double n, double p) {
  const double deviation = mp::sqrt(n * p * (1 - p));
  const double b = 1.15 + 2.53 * deviation, a = 0.0248 * b + 0.01 * p - 0.0873;
  while (true) {
    const double u = random.uniform() - 0.5, v = random.uniform(), margin = 0.5 - mp::abs(u);
    const double k = mp::floor((2 * a / margin + b) * u + n * p + 0.5);
    if (margin >= 0.07 && v * b <= 0.92 * b - 4.2) {
      return k;
    }
    const double height = v * (2.83 + 5.1 / b) * deviation / (a / (margin * margin) + b);
    if (k >= 0 && k <= n && is_under_binomial(height, k, n, p)) {
      return k;
    }
  }
}

// This is the method of Marsaglia and Tsang (2000), for a shape of at least 1.
MP_FN double gamma_by_rejection(auto& random, double shape) {
  const double d = shape - 1. / 3, c = 1 / mp::sqrt(9 * d);
  while (true) {
    const double z = random.normal(), root = 1 + c * z, cube = root * root * root;
    const double u = random.uniform(), square = z * z;
    if (root > 0 && (u < 1 - 0.0331 * square * square ||
                     mp::log(u) < 0.5 * square + d * (1 - cube + mp::log(cube)))) {
      return d * cube;
    }
  }
}

}  // namespace twin

namespace mp {

MP_FN double uniform(auto& in) { return in.random.uniform(); }
MP_FN double normal(auto& in) { return in.random.normal(); }
MP_FN double exponential(auto& in, double rate = 1) { return in.random.exponential() * (1 / rate); }

MP_FN double gamma(auto& in, double shape, double scale = 1) {
  const double draw = scale * twin::gamma_by_rejection(in.random, shape < 1 ? shape + 1 : shape);
  return shape < 1 ? draw * exp(-exponential(in, shape)) : draw;
}

MP_FN double poisson(auto& in, double mean) {
  return mean < twin::rejection_mean ? twin::search_from_zero(uniform(in), exp(-mean), mean, 0)
                                     : twin::poisson_by_rejection(in.random, mean);
}

MP_FN double binomial(auto& in, double trials, double probability) {
  const double p = min(probability, 1 - probability), odds = p / (1 - p);
  const double count =
      trials * p < twin::rejection_mean
          ? twin::search_from_zero(uniform(in), exp(trials * log(1 - p)), trials * odds, odds)
          : twin::binomial_by_rejection(in.random, trials, p);
  return probability > 0.5 ? trials - count : count;
}

}  // namespace mp
