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
