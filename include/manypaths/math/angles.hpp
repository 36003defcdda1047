// tan and the inverse trigonometric functions. Real is a double or a Single.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/trigonometric.hpp>

namespace mp::detail::generic {

template <class Real>
MP_FN Real tan(Real x) {
  return sin(x) / cos(x);
}

// The angle is n pi / 4 + atan(t) with |t| <= tan(pi / 8). It has the special cases of IEEE 754.
template <class Real>
MP_FN Real atan2(Real y, Real x) {
  // Scaling keeps the sum below from overflowing, and subnormals from blurring the comparison.
  const Real larger = max(abs(x), abs(y));
  const Real scale = pick(larger > 0x1p60, Real(0.25), Real(0x1p60));
  const Real run = scale * larger;
  const Real rise = scale * min(abs(x), abs(y));

  // First the angle of (run, rise), which is at most pi / 4. Equal sides may be 0 or infinite.
  const Real octants =
      pick(2.414213562373095 * rise >= run, pick(rise == 0, Real(0), Real(1)), Real(0));
  const Real slope = pick(octants == 1, rise - run, rise) / pick(octants == 1, rise + run, run);
  const Real first_t = pick(rise == run, Real(0), slope);

  // Then its mirror images, in the diagonal and in the y axis.
  const Real second_n = pick(abs(y) > abs(x), 2 - octants, octants);
  const Real second_t = pick(abs(y) > abs(x), -first_t, first_t);
  const Real n = pick(is_negative(x), 4 - second_n, second_n);
  const Real t = flip_sign(second_t, to_bits(x));

  constexpr double quarter_pi_low =
      is_single<Real> ? -2.1855695000931214e-8 : 3.061616997868383e-17;
  const Real rest = fma(t * (t * t), atan_remainder(t * t), n * quarter_pi_low);
  return flip_sign(fma(n, pi / 4, t + rest), to_bits(y));
}

template <class Real>
MP_FN Real atan(Real x) {
  return generic::atan2(x, Real(1));
}

template <class Real>
MP_FN Real asin(Real x) {
  return generic::atan2(x, sqrt(fma(-x, x, 1)));
}

template <class Real>
MP_FN Real acos(Real x) {
  return generic::atan2(sqrt(fma(-x, x, 1)), x);
}

}  // namespace mp::detail::generic
