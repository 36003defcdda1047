// exp, expm1 and tanh, from x = k ln 2 + r and a polynomial in r.
#pragma once

#include <manypaths/detail/math/cheap_polynomials.hpp>
#include <manypaths/detail/math/polynomials.hpp>
#include <manypaths/detail/math/tabled.hpp>

namespace mp {
namespace detail {

inline constexpr double ln2_high = 0x1.62e42fefa3800p-1;  // times any exponent is exact
inline constexpr double ln2_low = 0x1.ef35793c7673p-45;

MP_BANK_CONSTANT(banked_log2_e, log2_e)
MP_BANK_CONSTANT(banked_ln2_high, ln2_high)
MP_BANK_CONSTANT(banked_ln2_low, ln2_low)

// 2^k for a whole k in [-1022, 1023].
MP_FN double power_of_two(double k) { return from_bits((to_bits(k + integer_shift) + 1023) << 52); }

// e^(x + low) = 2^k (1 + excess), for |x| <= 750 and a small low.
struct ReducedExp {
  double k;
  Wide excess;
};

MP_FN ReducedExp reduce_exp(double x, double low) {
  const double k = mp::fma(x, banked_log2_e(), integer_shift) - integer_shift;
  const double r_high = mp::fma(k, -banked_ln2_high(), x);
  const double r_low = mp::fma(k, -banked_ln2_low(), low);
  const double r = r_high + r_low;
  return {
      k,
      {r_high, mp::fma(r * r, is_fused_build ? cheap_exp_remainder(r) : exp_remainder(r), r_low)}};
}

// x 2^k, where `shifted` is k + integer_shift and |k| <= 2000. Scaling in two halves overflows and
// underflows only at the last step.
MP_FN double times_power_of_two(double x, double shifted) {
  const std::uint64_t biased = to_bits(shifted) + 2046;  // its low bits hold k + 2 * 1023
  const std::uint64_t half = biased >> 1;
  return x * from_bits(half << 52) * from_bits((biased - half) << 52);
}

// factor * e^(x + low).
MP_FN double scaled_exp(double x, double low, double factor) {
  const double bounded = clamp(x, -750, 750);
  const Wide excess = reduce_exp(bounded, bounded == x ? low : 0).excess;
  return times_power_of_two(mp::fma(excess.high + excess.low, factor, factor),
                            mp::fma(bounded, banked_log2_e(), integer_shift));
}

// Below this size of x, the scale 2^k is a normal number.
inline constexpr double moderate_exp_limit = 704;

// The bits of scaled_exp(x, 0, 1) for such an x, with fewer operations.
MP_FN double moderate_exp(double x) {
  const Wide excess = reduce_exp(x, 0).excess;
  const double shifted = mp::fma(x, banked_log2_e(), integer_shift);
#ifdef __CUDA_ARCH__
  const double scale = from_words((low_word(shifted) + 1023) << 20, 0);
#else
  const double scale = from_bits((to_bits(shifted) + 1023) << 52);
#endif
  return mp::fma(excess.high + excess.low, scale, scale);
}

#ifdef __CUDACC__
__device__ __noinline__ inline double outlined_exp(double x) { return scaled_exp(x, 0, 1); }

// For a GPU, to which a branch is cheap.
MP_DEVICE double quick_exp(double x) {
  const double power = moderate_exp(x);
  return MP_USUAL(is_smaller(x, moderate_exp_limit)) ? power : outlined_exp(x);
}
#endif

// (e^x - 1) / 2 for x in [-40, 710], where the half keeps 2^k finite.
MP_FN Wide half_expm1(double x) {
  const auto [k, excess] = reduce_exp(x, 0);
  const double scale = power_of_two(k - 1);
  const Wide lead = exact_sum(scale - 0.5, scale * excess.high);
  return {lead.high, mp::fma(scale, excess.low, lead.low)};
}

// The same to 13 digits.
MP_FN double cheap_half_expm1(double x) {
  const double shifted = mp::fma(x, banked_log2_e(), integer_shift);
  const double r = mp::fma(shifted - integer_shift, -banked_ln2(), x);
  const double scale = from_bits((to_bits(shifted) + 1022) << 52);
  return mp::fma(scale, mp::fma(cheap_exp_remainder(r), r, 1) * r, scale - 0.5);
}

}  // namespace detail

MP_FN double exp(double x) {
  if constexpr (detail::is_fused_build) {
    return detail::tabled_exp(x);
  }
#ifdef __CUDA_ARCH__
  return detail::quick_exp(x);
#else
  return detail::scaled_exp(x, 0, 1);
#endif
}

// e^x - 1, accurate near 0.
MP_FN double expm1(double x) {
  const double bounded = detail::clamp(x, -40, 710);
  if constexpr (detail::is_fused_build) {
    const double result = 2 * detail::cheap_half_expm1(bounded);
    return abs(x) < 0x1p-54 ? x : result;
  }
  const detail::Wide half = detail::half_expm1(bounded);
  const double result = 2 * (half.high + half.low);
  return abs(x) < 0x1p-54 ? x : result;
}

// tanh |x| = t / (t + 1) with t = (e^(2 |x|) - 1) / 2, corrected for the roundings of both sides.
MP_FN double tanh(double x) {
  if constexpr (detail::is_fused_build) {
    const double t = detail::cheap_half_expm1(2 * (abs(x) > 20 ? 20 : abs(x)));
    return detail::flip_sign(t / (t + 1), detail::to_bits(x));
  }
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
