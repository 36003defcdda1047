// log, log1p and pow, from x = 2^k (1 + f) and log(1 + f) = 2 atanh(f / (2 + f)).
#pragma once

#include <manypaths/math/exponential.hpp>

namespace mp {
namespace detail {

// x = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), for a positive finite x.
struct ReducedLog {
  double k;
  double f;
};

MP_FN ReducedLog reduce_log(double x) {
  constexpr std::uint64_t sqrt_half = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t one = 0x3ff0000000000000;
  constexpr std::uint64_t fraction_bits = 0x000fffffffffffff;
  const bool subnormal = x < 0x1p-1022;
  const std::uint64_t shifted = to_bits(x * (subnormal ? 0x1p54 : 1)) + (one - sqrt_half);
  const double biased_k = from_bits(to_bits(0x1p52) | shifted >> 52);
  return {biased_k - (subnormal ? 0x1p52 + 1077 : 0x1p52 + 1023),
          from_bits((shifted & fraction_bits) + sqrt_half) - 1};
}

// `value` where x is positive and finite; otherwise log(x).
MP_FN double with_log_limits(double x, double value) {
  const double at_most_zero = x == 0 ? -infinity : not_a_number();
  const double positive = x < infinity ? value : x;
  return x > 0 ? positive : at_most_zero;
}

// log(x) + low for a small low. With s = f / (2 + f), 2 s = f - f^2 / 2 + s f^2 / 2, which leaves
// the exact f as the leading term.
MP_FN double log_plus(double x, double low) {
  const auto [k, f] = reduce_log(x);
  const double s = f / (2 + f);
  const double half_square = 0.5 * f * f;
  const double series = mp::fma(s * s, log_remainder(s * s), half_square);
  const double small = mp::fma(s, series, mp::fma(k, ln2_low, low)) - half_square;
  return with_log_limits(x, mp::fma(k, ln2_high, f + small));
}

// log(x) to about 64 bits, for a positive finite x.
MP_FN Wide wide_log(double x) {
  const auto [k, f] = reduce_log(x);
  const Wide divisor = exact_sum(2, f);
  const double inverse = 1 / divisor.high;
  const double s = f * inverse;
  const double s_low = mp::fma(-s, divisor.low, mp::fma(-s, divisor.high, f)) * inverse;

  const Wide square = exact_product(s, s);
  const Wide cube = exact_product(square.high, s);
  const double cube_low = mp::fma(square.low, s, cube.low);
  constexpr double two_thirds = 0x1.5555555555555p-1;
  constexpr double two_thirds_low = 0x1.5555555555555p-55;
  const Wide cubic = exact_product(cube.high, two_thirds);
  const double higher = mp::fma(square.high, fine_log_remainder(square.high), two_thirds_low);
  const double slope = 2 * horner(square.high, 1, 1, 1);  // of 2 atanh at s
  const double rest = mp::fma(slope, s_low, mp::fma(cube_low, two_thirds, cubic.low));

  const Wide first = exact_sum(k * ln2_high, 2 * s);
  const Wide second = exact_sum(first.high, cubic.high);
  const double low = mp::fma(k, ln2_low, first.low + second.low + rest);
  return exact_sum(second.high, mp::fma(cube.high, higher, low));
}

}  // namespace detail

MP_FN double log(double x) { return detail::log_plus(x, 0); }

// log(1 + x), accurate near 0.
MP_FN double log1p(double x) {
  const detail::Wide sum = detail::exact_sum(1, x);
  const double result = detail::log_plus(sum.high, sum.low / sum.high);
  return abs(x) < 0x1p-54 ? x : result;
}

// x^y, with the special cases of IEEE 754.
MP_FN double pow(double x, double y) {
  const double size = abs(x);
  const detail::Wide logarithm = detail::wide_log(size);
  const detail::Wide exponent =
      detail::exact_product(y, detail::with_log_limits(size, logarithm.high));
  const double power = detail::scaled_exp(exponent.high, fma(y, logarithm.low, exponent.low), 1);
  const double magnitude = y == 0 || (size == 1 && (x > 0 || !is_nan(y))) ? 1 : power;

  const double whole = floor(y);
  const double odd = whole == y && y - 2 * floor(0.5 * y) == 1 ? x : 1;
  const double result = detail::flip_sign(magnitude, detail::to_bits(odd));
  const double negative_finite = x > -infinity ? x : 0;
  return negative_finite < 0 && whole != y ? not_a_number() : result;
}

}  // namespace mp
