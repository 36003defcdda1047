// Roots, logarithms to other bases, sinh and cosh. Real is a double or a Single.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/logarithm.hpp>

namespace mp::detail::generic {

inline constexpr double log10_e = 0.4342944819032518;

// x = 2^(3 j) m with m near 1. From a Taylor series, a step of Halley's method gives nine digits of
// the root of m, and a step of Newton's with an exact residual gives the rest.
template <class Real>
MP_FN Real cbrt(Real x) {
  const auto reduced = reduce_log(abs(x));
  const Real j = floor(fma(reduced.k, 1.0 / 3, 0.5));
  const Real left = reduced.k - 3 * j;
  const Real f = reduced.f;
  const Real m = (1 + f) * power_of_two(left);
  const Real guess = fma(fma(fma(5.0 / 81, f, -1.0 / 9), f, 1.0 / 3), f, 1) *
                     fma(fma(0.02681, left, 0.23311), left, 1);  // 2^(left / 3) at -1, 0 and 1
  const Real cube = guess * guess * guess;
  const Real near = guess * (cube + 2 * m) / (2 * cube + m);
  const auto square = exact_product(near, near);
  const Real residual = fma(-square.low, near, fma(-square.high, near, m));
  const Real root = (near + residual / (3 * square.high)) * power_of_two(j);
  return pick(x == 0, x, pick(is_finite(x), flip_sign(root, to_bits(x)), x));
}

// Scaling by a power of two keeps the squares in range. As in IEEE 754, infinity outweighs a NaN.
template <class Real>
MP_FN Real hypot(Real x, Real y) {
  constexpr double limit = is_single<Real> ? 0x1p50 : 0x1p450;
  constexpr double shift = is_single<Real> ? 0x1p100 : 0x1p700;
  const Real larger = max(abs(x), abs(y));
  const auto by_size = [&](Real if_large, Real if_small) {
    return pick(larger > limit, if_large, pick(larger < 1 / limit, if_small, Real(1)));
  };
  const Real scale = by_size(1 / shift, shift);
  const Real a = scale * larger;
  const Real b = scale * min(abs(x), abs(y));
  const Real length = by_size(shift, 1 / shift) * sqrt(fma(a, a, b * b));
  return pick(abs(x) == infinity, abs(x), pick(abs(y) == infinity, abs(y), length));
}

// This is log(x) times a constant, given as its nearest Real `high` and the remainder `low`. It is
// so nearly exact that a whole power of the base gives a whole number.
template <class Real>
MP_FN Real scaled_log(Real x, Real high, Real low) {
  const auto logarithm = wide_log(x);
  return with_log_limits(x,
                         fma(logarithm.high, high, fma(logarithm.low, high, logarithm.high * low)));
}

template <class Real>
MP_FN Real log2(Real x) {
  return scaled_log<Real>(x, log2_e,
                          is_single<Real> ? 1.9259629911266175e-8 : 2.0355273740931033e-17);
}

template <class Real>
MP_FN Real log10(Real x) {
  return scaled_log<Real>(x, log10_e,
                          is_single<Real> ? -1.0103050052231683e-8 : 1.098319650216765e-17);
}

// e^|x| / 2 stays finite a little further than e^|x| does.
template <class Real>
MP_FN Real cosh(Real x) {
  const Real half = scaled_exp(abs(x), Real(0), Real(0.5));
  return half + 0.25 / half;
}

template <class Real>
MP_FN Real sinh(Real x) {
  const Real a = abs(x);
  const Real half = scaled_exp(a, Real(0), Real(0.5));
  const Real series = fma(a * (a * a), sinh_remainder(a * a), a);
  return flip_sign(pick(a < 1, series, half - 0.25 / half), to_bits(x));
}

}  // namespace mp::detail::generic
