// sin and cos, from x = k pi / 2 + r with pi / 2 held in three doubles (after Cody and Waite).
#pragma once

#include <manypaths/detail/math/cheap_polynomials.hpp>
#include <manypaths/detail/math/polynomials.hpp>

namespace mp {

// Beyond this, neighbouring doubles are half a degree apart, and sin and cos return NaN.
inline constexpr double largest_angle = 0x1p45;

namespace detail {

MP_BANK_CONSTANT(quarters_per_radian, 0.6366197723675814)
MP_BANK_CONSTANT(quarter_turn_high, 0x1.921fb54442d18p0)
MP_BANK_CONSTANT(quarter_turn_middle, 0x1.1a62633145c07p-54)
MP_BANK_CONSTANT(quarter_turn_low, -0x1.f1976b7ed8fbcp-110)
MP_BANK_CONSTANT(inverse_pi, 0.3183098861837907)
MP_BANK_CONSTANT(half_turn_high, pi)
MP_BANK_CONSTANT(half_turn_middle, 0x1.1a62633145c06p-53)
MP_BANK_CONSTANT(half_turn_low, 0x1.c1cd129024e09p-106)

// sin(x + quarter_turns pi / 2)
MP_FN double turned_sin(double x, std::uint64_t quarter_turns) {
  const double shifted = mp::fma(x, quarters_per_radian(), integer_shift);
  const double k = shifted - integer_shift;
  const Wide middle = exact_product(k, -quarter_turn_middle());
  const Wide r = exact_ordered_sum(mp::fma(k, -quarter_turn_high(), x), middle.high);
  const double r_low = mp::fma(k, -quarter_turn_low(), middle.low) + r.low;

  const double square = r.high * r.high;
  const double sine_rest = mp::fma(square * r.high, sin_remainder(square), r_low);
  const double sine = r.high + mp::fma(-0.5 * square, r_low, sine_rest);
  const double cosine_rest = mp::fma(square * square, cos_remainder(square), -r.high * r_low);
  const double cosine = 1 + mp::fma(-0.5 * r.high, r.high, cosine_rest);

  const std::uint64_t quadrant = to_bits(shifted) + quarter_turns;
  // The sum has lost the sign of a zero.
  const double signed_sine = from_bits(to_bits(sine) | (to_bits(r.high) & sign_bit));
  const double result = flip_sign((quadrant & 1) != 0 ? cosine : signed_sine, quadrant << 62);
  return abs(x) <= largest_angle ? result : not_a_number();
}

// The sine of x - turns pi, negated if the last bit of `shifted` is set. That angle is within about
// a quarter turn of 0. The polynomial passes 1 by a rounding or two, which is cut off.
MP_FN double cheap_sin(double x, double turns, double shifted) {
  const double r =
      mp::fma(turns, -half_turn_low(),
              mp::fma(turns, -half_turn_middle(), mp::fma(turns, -half_turn_high(), x)));
  const double sine = r * mp::fma(cheap_sin_remainder(r * r), r * r, 1);
#ifdef __CUDA_ARCH__
  const bool is_in_range = is_smaller(x, largest_angle);
  return from_words(is_in_range ? high_word(sine) + (low_word(shifted) << 31) : 0x7ff80000,
                    is_smaller(sine, 1) ? low_word(sine) : 0);
#else
  const bool is_in_range = abs(x) < largest_angle;
  return is_in_range ? flip_sign(clamp(sine, -1, 1), to_bits(shifted) << 63) : not_a_number();
#endif
}

}  // namespace detail

MP_FN double sin(double x) {
  using namespace detail;
  if constexpr (is_fused_build) {
    const double shifted = fma(x, inverse_pi(), integer_shift);
    return cheap_sin(x, shifted - integer_shift, shifted);
  }
  return turned_sin(x, 0);
}

// The cheap form is the sine of x - (k - 1/2) pi, with the k that brings it nearest to 0.
MP_FN double cos(double x) {
  using namespace detail;
  if constexpr (is_fused_build) {
    const double shifted = fma(x, inverse_pi(), 0.5) + integer_shift;
    return cheap_sin(x, shifted - integer_shift - 0.5, shifted);
  }
  return turned_sin(x, 1);
}

}  // namespace mp
