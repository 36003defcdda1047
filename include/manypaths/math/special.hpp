// The error function and the logarithm of the gamma function. Real is a double or a Single.
#pragma once

#include <manypaths/math/gaussian.hpp>
#include <manypaths/math/rounding.hpp>
#include <manypaths/math/trigonometric.hpp>

namespace mp::detail::generic {

inline constexpr double half_log_two_pi = 0.9189385332046728;

// erfc(a) = 2 Phi(-a sqrt(2)), with the exponent taken from a itself, which is not rounded.
template <class Real>
MP_FN Real erfc(Real x) {
  const Real a = detail::clamp(abs(x), 0, is_single<Real> ? 10.6 : 28);
  const auto exponent = exact_product(-a, a);
  const Real tail =
      scaled_exp(exponent.high, exponent.low, 2 * normal_tail_factor(1.4142135623730951 * a));
  return pick(x == 0, Real(1), pick(x < 0, 2 - tail, tail));
}

template <class Real>
MP_FN Real erf(Real x) {
  const Real a = abs(x);
  return flip_sign(pick(a < 1, fma(a, erf_remainder(a * a), a), 1 - generic::erfc(a)), to_bits(x));
}

// lgamma(a) less Stirling's (a - 1/2) log a - a + log(2 pi) / 2, for a >= 7.5.
template <class Real>
MP_FN Real stirling_error(Real a) {
  const Real inverse = 1 / a;
  return inverse * stirling_remainder(inverse * inverse);
}

// lgamma for x > -1/2. Below 7.5, Gamma(x + 1) = x Gamma(x) leads to a polynomial about 2, which
// keeps the error relative at the zeros 1 and 2.
template <class Real>
MP_FN Real log_gamma(Real x) {
  const Real n = floor(x + 0.5);
  const Real z = x - n;
  Real product = pick(n < 2, pick(n < 1, abs(fma(x, x, x)), x), Real(1));
  MP_UNROLL
  for (int i = 2; i < 7; ++i) {
    product *= pick(n > i, z + i, Real(1));
  }
  const Real logarithm = log(pick(n < 8, product, x));
  // Unlike -logarithm, 0 - logarithm makes lgamma(1) a positive zero.
  const Real small = fma(z, log_gamma_ratio(z), pick(n < 2, 0 - logarithm, logarithm));
  const Real large = fma(x - 0.5, logarithm - 1, (half_log_two_pi - 0.5) + stirling_error(x));
  return pick(n < 8, small, large);
}

// log |Gamma(x)|, by Euler's reflection for negative x. It is infinite at the poles.
template <class Real>
MP_FN Real lgamma(Real x) {
  const Real direct = log_gamma(pick(x > -0.5, x, -x));
  const Real sine = sin(pi * (x - generic::round(x)));
  const Real reflected = pick(x == floor(x), Real(infinity), log(pi / abs(x * sine)) - direct);
  return pick(x > -0.5, direct, reflected);
}

}  // namespace mp::detail::generic
