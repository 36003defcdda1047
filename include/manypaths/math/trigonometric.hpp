// sin and cos, from x = k pi / 2 + r with pi / 2 held in three doubles (after Cody and Waite).
#pragma once

#include <manypaths/detail/math/polynomials.hpp>

namespace mp {

// Beyond this, neighbouring doubles are half a degree apart, and sin and cos return NaN.
inline constexpr double largest_angle = 0x1p45;

namespace detail {

// sin(x + quarter_turns pi / 2)
MP_FN double turned_sin(double x, std::uint64_t quarter_turns) {
  const double shifted = mp::fma(x, 0.6366197723675814, integer_shift);
  const double k = shifted - integer_shift;
  const Wide middle = exact_product(k, -0x1.1a62633145c07p-54);
  const Wide r = exact_sum(mp::fma(k, -0x1.921fb54442d18p0, x), middle.high);
  const double r_low = mp::fma(k, 0x1.f1976b7ed8fbcp-110, middle.low) + r.low;

  const double square = r.high * r.high;
  const double sine_rest = mp::fma(square * r.high, sin_remainder(square), r_low);
  const double sine = r.high + mp::fma(-0.5 * square, r_low, sine_rest);
  const double cosine_rest = mp::fma(square * square, cos_remainder(square), -r.high * r_low);
  const double cosine = 1 + mp::fma(-0.5 * r.high, r.high, cosine_rest);

  const std::uint64_t quadrant = to_bits(shifted) + quarter_turns;
  const double result = flip_sign((quadrant & 1) != 0 ? cosine : sine, quadrant << 62);
  return abs(x) <= largest_angle ? result : not_a_number();
}

}  // namespace detail

MP_FN double sin(double x) {
  const double result = detail::turned_sin(x, 0);
  return x == 0 ? x : result;
}

MP_FN double cos(double x) { return detail::turned_sin(x, 1); }

}  // namespace mp
