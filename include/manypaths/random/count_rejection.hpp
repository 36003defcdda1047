// Poisson and binomial counts of a large mean, by rejection.
#pragma once

#include <manypaths/random/continuous.hpp>

namespace mp::detail {

// log(m^k e^-m / k!), in the saddle-point form of Loader (2000), which does not cancel at large m.
MP_OUTLINED_FN double log_poisson_mass(double k, double mean) {
  if (k < 16) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) {
      factorial *= i;
    }
    return k * log(mean) - mean - log(factorial);
  }
  const double stirling_rest =
      horner(1 / (k * k), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / k;
  return (k - mean) - k * log1p((k - mean) / mean) - 0.5 * log(2 * pi * k) - stirling_rest;
}

// A binomial is two Poissons given their sum. This is its log mass, less a constant.
MP_FN double log_binomial_shape(double k, double trials, double mean) {
  return log_poisson_mass(k, mean) + log_poisson_mass(trials - k, trials - mean);
}

#ifdef __CUDA_ARCH__
// log_poisson_mass(count, centre) + log(2 pi count) / 2 in floats, for a count of at least 4. It
// adds ten times its error to `margin`.
MP_DEVICE float rough_poisson_term(double count, double centre, float& margin) {
  const auto gap = static_cast<float>(count - centre);
  const auto size = static_cast<float>(count);
  const float lost = size * log1pf(__fdividef(gap, static_cast<float>(centre)));
  margin += 4e-6F * (fabsf(gap) + fabsf(lost));
  return gap - lost - __fdividef(1.0F / 12, size);
}

// Whether log(level) <= log_poisson_mass(k, mean): 1 for yes, -1 for no, and 0 if floats cannot
// tell. So the answers are those of the exact test.
MP_DEVICE int rough_poisson_test(double level, double k, double mean) {
  if (k < 4 || level < 1e-18) {
    return 0;
  }
  float margin = 1e-3F;
  const auto height = static_cast<float>(level);
  const float room = rough_poisson_term(k, mean, margin) -
                     0.5F * __logf(static_cast<float>(2 * pi * k) * height * height);
  return room > margin ? 1 : room < -margin ? -1 : 0;
}

// The same for log(level) <= log_binomial_shape(k) - log_binomial_shape(mode).
MP_DEVICE int rough_binomial_test(double level, double k, double mode, double trials, double mean) {
  if (k < 4 || trials - k < 4 || level < 1e-30) {
    return 0;
  }
  float margin = 1e-3F;
  const auto term = [&](double count, double centre) {
    return rough_poisson_term(count, centre, margin);
  };
  const float spread =
      __fdividef(static_cast<float>(mode * (trials - mode)), static_cast<float>(k * (trials - k)));
  const float room = term(k, mean) + term(trials - k, trials - mean) - term(mode, mean) -
                     term(trials - mode, trials - mean) + 0.5F * __logf(spread) -
                     __logf(static_cast<float>(level));
  return room > margin ? 1 : room < -margin ? -1 : 0;
}
#endif

// The sign of `room`, or 0 if that is within the error of Stirling's series from a count of 4 on,
// or of rounding in numbers of this size.
MP_FN double rough_verdict(double room, double least_count, double size) {
  const double margin = least_count >= 4 ? mp::fma(size, 1e-14, 1e-3) : infinity;
  return pick(room > margin, 1, pick(room < -margin, -1, 0));
}

// The logarithm of a positive normal number, to 13 digits.
MP_FN double rough_log(double x) { return cheap_log(reduce_normal_log(x)); }

#ifndef __CUDA_ARCH__
// The CPU's form of rough_binomial_test, which has no branch. The mode lies within 1 of the mean,
// so its terms are series.
inline double rough_binomial_test(double level, double k, double mode, double trials, double mean) {
  const double others = trials - k;
  const double inverse = 1 / (mean * (trials - mean));
  const double per_mean = (trials - mean) * inverse;
  const double per_rest = mean * inverse;
  const double gap = mode - mean;
  const double at_mode =
      gap * gap * (0.5 * trials * inverse - gap / 6 * (per_mean * per_mean - per_rest * per_rest));
  const double spread = k * others;
  const double per_spread = 1 / (spread * (mode * (trials - mode)));
  const double room = at_mode - k * rough_log(k * per_mean) -
                      others * rough_log(others * per_rest) -
                      0.5 * rough_log(level * level * (spread * spread * per_spread)) +
                      1.0 / 12 * trials * per_spread * (spread - mode * (trials - mode));
  return rough_verdict(room, k < others ? k : others, trials);
}
#endif

// Hörmann's transformed rejection (1993). A uniform u on (-1/2, 1/2) proposes a count, which is
// accepted with probability mass / height(u), and at once in the box that lies under that.
struct Hat {
  double a;
  double b;
  double mean;
  double offset;
  double scale;
  double box_height;

  // The whole part of the mean is added last, so that it cannot round the rest.
  [[nodiscard]] MP_FN double proposal(double u) const {
    const double whole = floor(mean);
    return whole + floor((2 * a / (0.5 - abs(u)) + b) * u + (mean - whole + offset));
  }
  [[nodiscard]] MP_FN double height(double u) const {
    const double edge = 0.5 - abs(u);
    return scale / (a / (edge * edge) + b);
  }
  [[nodiscard]] MP_FN bool in_box(double u, double v) const {
    return pick(abs(u) <= 0.43, v, 1) <= box_height;
  }

  // Makes one try. test(k, level) gives its verdict, and must have no branch.
  MP_FN Attempt attempt(auto& in, double most, const auto& test) const {
    const double u = fine_uniform(in) - 0.5;
    const double v = fine_uniform(in);
    const double k = proposal(u);
    const double tested = test(k, v * height(u));
    return {k, pick(k < 0, -1, pick(k > most, -1, pick(in_box(u, v), 1, tested)))};
  }

  MP_FN double draw(auto& in, double most, const auto& accepts) const {
    for (int tries = 0; tries < max_tries; ++tries) {
      const double u = fine_uniform(in) - 0.5;
      const double v = fine_uniform(in);
      const double k = proposal(u);
      if (k >= 0 && k <= most && (in_box(u, v) || accepts(k, v * height(u)))) {
        return k;
      }
    }
    return fail_draw(in);
  }
};

// PTRS, with its hat 1% higher and its box 3% lower: at small means the published constants cut
// into the distribution by up to 0.6%.
MP_FN Hat poisson_hat(double mean) {
  const double b = 0.931 + 2.53 * sqrt(mean);
  return {-0.059 + 0.02483 * b,
          b,
          mean,
          0.43,
          1.01 * (1.1239 + 1.1328 / (b - 3.4)),
          0.97 * (0.9277 - 3.6224 / (b - 2))};
}

// BTRS, for p <= 1/2. Its heights are relative to the mass at the mode.
MP_FN Hat binomial_hat(double mean, double p) {
  const double sd = sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  return {-0.0873 + 0.0248 * b + 0.01 * p, b, mean, 0.5, (2.83 + 5.1 / b) * sd, 0.92 - 4.2 / b};
}

}  // namespace mp::detail
