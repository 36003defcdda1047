// Functions whose results are exact. Real is a double or a Single.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>

namespace mp::detail::generic {

template <class Real>
MP_FN Real ceil(Real x) {
  return -floor(-x);
}

// Halves go away from 0, as in C.
template <class Real>
MP_FN Real round(Real x) {
  const Real whole = floor(abs(x));
  return flip_sign(pick(abs(x) - whole >= 0.5, whole + 1, whole), to_bits(x));
}

// Processors disagree on the sign of a NaN, so a NaN is passed on.
template <class Real>
MP_FN Real copysign(Real size, Real sign) {
  return pick(is_nan(sign), sign, flip_sign(abs(size), to_bits(sign)));
}

// The result is NaN if any argument is, or if low > high.
template <class Real>
MP_FN Real clamp(Real x, Real low, Real high) {
  return pick(low <= high, min(max(x, low), high), Real(not_a_number()));
}

// A step from 0 to 1 at x = 0 that has a derivative: it rises evenly from -half_width to
// half_width. With a half width of 0 it is the sharp step, and with a negative one NaN.
template <class Real>
MP_FN Real smooth_step(Real x, Real half_width) {
  const Real ramp =
      clamp(0.5 + x / (2 * pick(half_width > 0, half_width, Real(1))), Real(0), Real(1));
  const Real sharp =
      pick(half_width == 0 && !is_nan(x), Real(x > 0 ? 1.0 : 0.0), Real(not_a_number()));
  return pick(half_width > 0, ramp, sharp);
}

// The remainder with the sign of x; NaN where the quotient is too large to be counted exactly. The
// rounded quotient is at most one too large, and the remainder of either is a representable number.
template <class Real>
MP_FN Real fmod(Real x, Real y) {
  const Real quotient = floor(abs(x) / abs(y));
  const Real rest = pick(quotient == 0, abs(x), fma(-quotient, abs(y), abs(x)));
  return pick(quotient < (is_single<Real> ? 0x1p24 : 0x1p53),
              flip_sign(pick(rest < 0, rest + abs(y), rest), to_bits(x)), Real(not_a_number()));
}

}  // namespace mp::detail::generic
