// exp, expm1 and tanh, from x = k ln 2 + r and a polynomial in r.
#pragma once

#include <manypaths/detail/polynomials.hpp>

namespace mp {
namespace detail {

inline constexpr double ln2_high = 0x1.62e42fefa3800p-1;  // times any exponent is exact
inline constexpr double ln2_low = 0x1.ef35793c7673p-45;

// 2^k for a whole k in [-1022, 1023].
MP_FN double power_of_two(double k) { return from_bits((to_bits(k + integer_shift) + 1023) << 52); }

// e^(x + low) = 2^k (1 + excess), for |x| <= 750 and a small low.
struct ReducedExp {
  double k;
  Wide excess;
};

MP_FN ReducedExp reduce_exp(double x, double low) {
  const double k = mp::fma(x, 1.4426950408889634, integer_shift) - integer_shift;
  const double r_high = mp::fma(k, -ln2_high, x);
  const double r_low = mp::fma(k, -ln2_low, low);
  const double r = r_high + r_low;
  return {k, {r_high, mp::fma(r * r, exp_remainder(r), r_low)}};
}

// factor * e^(x + low). Scaling in two halves overflows and underflows only at the last step.
MP_FN double scaled_exp(double x, double low, double factor) {
  const double bounded = clamp(x, -750, 750);
  const auto [k, excess] = reduce_exp(bounded, bounded == x ? low : 0);
  const double half = mp::fma(k, 0.5, integer_shift) - integer_shift;
  const double mantissa = mp::fma(excess.high + excess.low, factor, factor);
  return mantissa * power_of_two(half) * power_of_two(k - half);
}

// (e^x - 1) / 2 for x in [-40, 710], where the half keeps 2^k finite.
MP_FN Wide half_expm1(double x) {
  const auto [k, excess] = reduce_exp(x, 0);
  const double scale = power_of_two(k - 1);
  const Wide lead = exact_sum(scale - 0.5, scale * excess.high);
  return {lead.high, mp::fma(scale, excess.low, lead.low)};
}

}  // namespace detail

MP_FN double exp(double x) { return detail::scaled_exp(x, 0, 1); }

// e^x - 1, accurate near 0.
MP_FN double expm1(double x) {
  const detail::Wide half = detail::half_expm1(detail::clamp(x, -40, 710));
  const double result = 2 * (half.high + half.low);
  return abs(x) < 0x1p-54 ? x : result;
}

// tanh |x| = t / (t + 1) with t = (e^(2 |x|) - 1) / 2, corrected for the roundings of both sides.
MP_FN double tanh(double x) {
  const detail::Wide parts = detail::half_expm1(detail::clamp(2 * abs(x), 0, 40));
  const detail::Wide t = detail::exact_sum(parts.high, parts.low);
  const detail::Wide sum = detail::exact_sum(t.high, 1);
  const double inverse = 1 / sum.high;
  const double quotient = t.high * inverse;
  const double residual = fma(-quotient, sum.high, t.high) + fma(-quotient, sum.low + t.low, t.low);
  const double result = detail::flip_sign(fma(residual, inverse, quotient), detail::to_bits(x));
  return abs(x) < 0x1p-28 ? x : result;
}

}  // namespace mp
