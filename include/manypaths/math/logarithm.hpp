// log, log1p and pow, from x = 2^k (1 + f) and log(1 + f) = 2 atanh(f / (2 + f)), or a polynomial
// in f.
#pragma once

#include <manypaths/math/exponential.hpp>

namespace mp {
namespace detail {

// x = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), for a positive finite x.
struct ReducedLog {
  double k;
  double f;
};

// x must be positive, finite and not subnormal.
MP_FN ReducedLog reduce_normal_log(double x) {
  constexpr std::uint64_t sqrt_half = 0x3fe6a09e667f3bcd;
  const std::uint64_t whole = (to_bits(x) - sqrt_half) & 0xfff0000000000000;
#ifdef __CUDA_ARCH__
  const auto whole_high = static_cast<std::int32_t>(whole >> 32);
  return {static_cast<double>(whole_high >> 20),
          from_words(high_word(x) - whole_high, low_word(x)) - 1};
#else
  const double k = from_bits(to_bits(0x1p52) | (whole + to_bits(1)) >> 52) - (0x1p52 + 1023);
  return {k, from_bits(to_bits(x) - whole) - 1};
#endif
}

MP_FN ReducedLog reduce_log(double x) {
  const bool subnormal = x < 0x1p-1022;
  const auto [k, f] = reduce_normal_log(x * (subnormal ? 0x1p54 : 1));
  return {k - (subnormal ? 54 : 0), f};
}

MP_FN bool is_positive_normal(double x) {
  return high_word(x) - high_word(0x1p-1022) < high_word(infinity) - high_word(0x1p-1022);
}

// `value` where x is positive and finite; otherwise log(x).
MP_FN double with_log_limits(double x, double value) {
  const double at_most_zero = x == 0 ? -infinity : not_a_number();
  const double positive = x < infinity ? value : x;
  return x > 0 ? positive : at_most_zero;
}

// a / b for a b between 1 and 4, and an a that is +0 or between 2^-500 and 1 in size. The GPU takes
// the steps of its own division, without the tests for other numbers.
MP_FN double plain_quotient(double a, double b) {
#ifdef __CUDA_ARCH__
  double inverse = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
  inverse = from_words(high_word(inverse), 1);
  const double error = mp::fma(-b, inverse, 1);
  inverse = mp::fma(inverse, mp::fma(error, error, error), inverse);
  inverse = mp::fma(inverse, mp::fma(-b, inverse, 1), inverse);
  const double rough = inverse * a;
  return mp::fma(inverse, mp::fma(-b, rough, a), rough);
#else
  return a / b;
#endif
}

// The logarithm, plus a small `low`. With s = f / (2 + f), 2 s = f - f^2 / 2 + s f^2 / 2, which
// leaves the exact f as the leading term.
MP_FN double exact_log(ReducedLog reduced, double low = -0.0) {
  const auto [k, f] = reduced;
  const double s = plain_quotient(f, 2 + f);
  const double half_square = 0.5 * f * f;
  const double series = mp::fma(s * s, log_remainder(s * s), half_square);
  const double small = mp::fma(s, series, mp::fma(k, banked_ln2_low(), low)) - half_square;
  return mp::fma(k, banked_ln2_high(), f + small);
}

MP_FN double cheap_log(ReducedLog reduced) {
  const auto [k, f] = reduced;
  return mp::fma(mp::fma(cheap_log_remainder(f), f, 1), f, k * ln2);
}

// log(x) for a positive x that is neither subnormal nor infinite.
MP_FN double normal_log(double x) {
  return is_fused_build ? tabled_log(x) : exact_log(reduce_normal_log(x));
}

MP_FN double any_log(double x) {
  if constexpr (is_fused_build) {
    const bool subnormal = x < 0x1p-1022;
    return with_log_limits(x, tabled_log(x * (subnormal ? 0x1p54 : 1), subnormal ? -54 : 0));
  }
  return with_log_limits(x, exact_log(reduce_log(x)));
}

// The logarithm to about 64 bits.
MP_FN Wide wide_log(ReducedLog reduced) {
  const auto [k, f] = reduced;
  const Wide divisor = exact_ordered_sum(2, f);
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

  const Wide first = exact_sum(k * banked_ln2_high(), 2 * s);
  const Wide second = exact_sum(first.high, cubic.high);
  const double low = mp::fma(k, banked_ln2_low(), first.low + second.low + rest);
  return exact_sum(second.high, mp::fma(cube.high, higher, low));
}

MP_FN Wide wide_log(double x) { return wide_log(reduce_log(x)); }

// x^y, given that `power` is e^(y log |x|).
MP_FN double with_power_limits(double x, double y, double power) {
  // g++ cannot vectorise these conditions if they are joined by && and ||.
  const double power_of_one = pick(x > 0, 1, pick(is_nan(y), power, 1));
  const double magnitude = pick(y == 0, 1, pick(abs(x) == 1, power_of_one, power));
  const double whole = floor(y);
  const double odd = pick(y - 2 * floor(0.5 * y) == 1, pick(whole == y, x, 1), 1);
  const double result = flip_sign(magnitude, to_bits(odd));
  return pick(pick(x > -infinity, x, 0) < 0, pick(whole == y, result, not_a_number()), result);
}

// x^y for --fused, from log(x). The logarithm has to be good to the last bit, since y multiplies
// its error. The result is rounded to 42 bits, which makes a power that needs no more, such as
// 10^5, exact.
MP_FN double cheap_power(double y, double logarithm) {
  constexpr std::uint64_t dropped = (1 << 11) - 1;
  return from_bits((to_bits(tabled_exp(y * logarithm)) + dropped / 2) & ~dropped);
}

MP_FN double any_pow(double x, double y) {
  const double size = abs(x);
  if constexpr (is_fused_build) {
    return with_power_limits(x, y, cheap_power(y, any_log(size)));
  }
  const Wide logarithm = wide_log(size);
  const Wide exponent = exact_product(y, with_log_limits(size, logarithm.high));
  return with_power_limits(x, y,
                           scaled_exp(exponent.high, mp::fma(y, logarithm.low, exponent.low), 1));
}

#ifdef __CUDACC__
// A GPU calls these for unusual arguments, and spares the others their tests.
__device__ __noinline__ inline double outlined_log(double x) { return any_log(x); }
__device__ __noinline__ inline double outlined_pow(double x, double y) { return any_pow(x, y); }
#endif

}  // namespace detail

MP_FN double log(double x) {
#ifdef __CUDA_ARCH__
  const double logarithm = detail::normal_log(x);
  return MP_USUAL(detail::is_positive_normal(x)) ? logarithm : detail::outlined_log(x);
#else
  return detail::any_log(x);
#endif
}

// log(1 + x), accurate near 0. A sum with 1 is never subnormal.
MP_FN double log1p(double x) {
  const detail::Wide sum = detail::exact_sum(1, x);
  const double result =
      detail::is_fused_build
          ? detail::tabled_log(sum.high) + detail::pick(abs(x) < 0x1p-6, sum.low, 0)
          : detail::exact_log(detail::reduce_normal_log(sum.high), sum.low / sum.high);
  return abs(x) < 0x1p-54 ? x : detail::with_log_limits(sum.high, result);
}

// x^y, with the special cases of IEEE 754. Under --fused, the second to fourth powers are products.
MP_FN double pow(double x, double y) {
  using namespace detail;
  const double square = x * x;
  const double product = square * pick(y == 2, 1, pick(y == 3, x, square));
  const bool is_product = is_fused_build && pick(y == floor(y), abs(y - 3), 2) <= 1;
#ifdef __CUDA_ARCH__
  if (is_product) {
    return product;
  }
  if (!MP_USUAL(is_positive_normal(x) & is_smaller(y, 0x1p900))) {
    return outlined_pow(x, y);
  }
  if constexpr (is_fused_build) {
    return cheap_power(y, tabled_log(x));
  }
  const Wide logarithm = wide_log(reduce_normal_log(x));
  const Wide exponent = exact_product(y, logarithm.high);
  return scaled_exp(exponent.high, fma(y, logarithm.low, exponent.low), 1);
#else
  return pick(is_product, product, any_pow(x, y));
#endif
}

}  // namespace mp
