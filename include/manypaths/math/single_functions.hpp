// The math of math.hpp in float32 operations alone. docs/numerics.md lists the error bounds.
#pragma once

#include <manypaths/detail/math/single_polynomials.hpp>

namespace mp {
namespace detail::single {

// Adding this rounds a number below 2^22 to an integer and leaves that integer in the low bits.
inline constexpr float integer_shift = 0x1.8p23F;
inline constexpr float ln2_high = 0x1.62e4p-1F;  // times any exponent is exact
inline constexpr float ln2_low = 0x1.7f7d1cp-20F;

// A select of values. One of Singles would choose between addresses, which g++ cannot vectorise.
MP_FN Single pick(bool condition, Single if_true, Single if_false) {
  return condition ? if_true.value : if_false.value;
}

// A number carried as high + low.
struct Wide {
  Single high;
  Single low;
};

MP_FN Wide exact_sum(Single a, Single b) {
  const Single sum = a + b;
  const Single b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

MP_FN Wide exact_product(Single a, Single b) {
  const Single product = fma(a, b, 0);
  return {product, fma(a, b, -product)};
}

// x = k ln 2 + r, where `shifted` is k + integer_shift.
struct ReducedExp {
  Single shifted;
  Single r;
};

MP_FN ReducedExp reduce_exp(Single x) {
  const Single shifted = fma(x, 1.4426950408889634, integer_shift);
  const Single k = shifted - integer_shift;
  return {shifted, fma(k, -ln2_low, fma(k, -ln2_high, x))};
}

MP_FN Single reduced_exp(Single r) { return fma(fma(exp_remainder(r), r, 1), r, 1); }

// 2^k for a whole k in [-126, 127].
MP_FN Single power_of_two(Single k) {
  return float_from_bits((to_bits(k + integer_shift) + 127) << 23);
}

// x 2^k for |k| <= 250, in two halves, so that only the last step overflows or underflows.
MP_FN Single times_power_of_two(Single x, Single shifted) {
  const std::uint32_t biased = to_bits(shifted) + 254;
  const std::uint32_t half = biased >> 1;
  return x * float_from_bits(half << 23) * float_from_bits((biased - half) << 23);
}

// factor * e^(x + low), for a small low.
MP_FN Single scaled_exp(Single x, Single low, Single factor) {
  const Single bounded = clamp(x, -110, 110);
  const auto [shifted, r] = reduce_exp(bounded);
  return times_power_of_two(factor * reduced_exp(r + pick(bounded == x, low, 0)), shifted);
}

// x = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), for a positive finite x.
struct ReducedLog {
  Single k;
  Single f;
};

MP_FN ReducedLog reduce_log(Single x) {
  constexpr std::uint32_t sqrt_half = 0x3f3504f3;
  const bool subnormal = x < 0x1p-126;
  const std::uint32_t shifted = to_bits(x * pick(subnormal, 0x1p24, 1)) + (0x3f800000 - sqrt_half);
  return {static_cast<std::int32_t>(shifted >> 23) - pick(subnormal, 151, 127),
          float_from_bits((shifted & 0x7fffff) + sqrt_half) - 1};
}

// `value` where x is positive and finite; otherwise log(x).
MP_FN Single with_log_limits(Single x, Single value) {
  return pick(x > 0, pick(x < infinity, value, x), pick(x == 0, -infinity, not_a_number()));
}

// log(x) + low for a small low.
MP_FN Single log_plus(Single x, Single low) {
  const auto [k, f] = reduce_log(x);
  const Single small = fma(f * f, fma(f, log_remainder(f), -0.5), fma(k, ln2_low, low));
  return with_log_limits(x, fma(k, ln2_high, f + small));
}

// log(x) to about 30 bits, from log(1 + f) = 2 atanh(s) with s = f / (2 + f).
MP_FN Wide wide_log(Single x) {
  const auto [k, f] = reduce_log(x);
  const Wide divisor = exact_sum(2, f);
  const Single inverse = 1 / divisor.high;
  const Single s = f * inverse;
  const Single s_low = fma(-s, divisor.low, fma(-s, divisor.high, f)) * inverse;
  const Single square = s * s;
  const Single rest = fma(square * s, atanh_remainder(square), fma(square, 2, 2) * s_low);
  const Wide lead = exact_sum(k * ln2_high, 2 * s);
  return exact_sum(lead.high, fma(k, ln2_low, lead.low) + rest);
}

// sin(x + quarter_turns pi / 2), with pi / 2 held in three floats. Beyond 2^16, neighbouring floats
// are half a degree apart, and the result is NaN.
MP_FN Single turned_sin(Single x, std::uint32_t quarter_turns) {
  const Single shifted = fma(x, 0.6366197723675814, integer_shift);
  const Single k = shifted - integer_shift;
  const Single r = fma(k, 0x1.ee59dap-50, fma(k, 0x1.777a5cp-25, fma(k, -0x1.921fb6p0, x)));
  const Single square = r * r;
  const Single sine = fma(square * r, sin_remainder(square), r);
  const Single cosine = fma(square, fma(square, cos_remainder(square), -0.5), 1);
  const std::uint32_t quadrant = to_bits(shifted) + quarter_turns;
  const Single result = flip_sign(pick((quadrant & 1) != 0, cosine, sine), quadrant << 30);
  return pick(abs(x) <= 0x1p16, result, not_a_number());
}

// e^(a^2 / 2) Phi(-a) for a in [0, 15].
MP_FN Single normal_tail_factor(Single a) {
  return scaled_normal_tail((a - 3) / (a + 3)) / (1 + a);
}

}  // namespace detail::single

// These join their float64 namesakes, for the functions that are written once for both precisions.
namespace detail {
// NOLINTBEGIN(misc-unused-using-decls)
using single::atan_remainder, single::erf_remainder, single::log_gamma_ratio,
    single::sinh_remainder, single::stirling_remainder;
using single::exact_product, single::normal_tail_factor, single::pick, single::power_of_two,
    single::reduce_log, single::scaled_exp, single::wide_log, single::with_log_limits;
// NOLINTEND(misc-unused-using-decls)
}  // namespace detail

// Steps call this more than any other function, so it gives up some accuracy to be 12 instructions
// without a branch. At the ends of the range, the bits of 2^k are those of 0 and of infinity.
MP_FN Single exp(Single x) {
  using namespace detail::single;
  const Single bounded = min(max(x, -88), 88.5);
  const Single shifted = fma(bounded, 1.4426950408889634, integer_shift + 127);
  const Single r = fma(shifted - (integer_shift + 127), -0.6931471805599453, bounded);
  return fma(fma(rough_exp_remainder(r), r, 1), r, 1) *
         detail::float_from_bits(detail::to_bits(shifted) << 23);
}

// Half of e^x - 1 is worked out first, which keeps 2^k finite.
MP_FN Single expm1(Single x) {
  using namespace detail::single;
  const auto [shifted, r] = reduce_exp(detail::clamp(x, -20, 89));
  const Single scale = detail::float_from_bits((detail::to_bits(shifted) + 126) << 23);
  const Single half = fma(scale, fma(r * r, fine_exp_remainder(r), r), scale - 0.5);
  return pick(abs(x) < 0x1p-25, x, 2 * half);
}

MP_FN Single tanh(Single x) {
  const Single t = expm1(detail::clamp(2 * abs(x), 0, 20));
  return detail::flip_sign(t / (t + 2), detail::to_bits(x));
}

MP_FN Single log(Single x) { return detail::single::log_plus(x, 0); }

MP_FN Single log1p(Single x) {
  using namespace detail::single;
  const Wide sum = exact_sum(1, x);
  return pick(abs(x) < 0x1p-25, x, log_plus(sum.high, sum.low / sum.high));
}

template <class Base, class Exponent>
  requires detail::WithSingle<Base, Exponent>
MP_FN Single pow(Base base, Exponent power) {
  using namespace detail::single;
  const Single x = base;
  const Single y = power;
  const Single size = abs(x);
  const Wide logarithm = wide_log(size);
  const Wide exponent = exact_product(y, with_log_limits(size, logarithm.high));
  const Single general = scaled_exp(exponent.high, fma(y, logarithm.low, exponent.low), 1);
  // g++ cannot vectorise these conditions if they are joined by && and ||.
  const Single power_of_one = pick(x > 0, 1, pick(is_nan(y), general, 1));
  const Single magnitude = pick(y == 0, 1, pick(size == 1, power_of_one, general));

  const Single whole = floor(y);
  const Single odd = pick(y - 2 * floor(0.5 * y) == 1, pick(whole == y, x, 1), 1);
  const Single result = detail::flip_sign(magnitude, detail::to_bits(odd));
  return pick(pick(x > -infinity, x, 0) < 0, pick(whole == y, result, not_a_number()), result);
}

MP_FN Single sin(Single x) {
  return detail::single::pick(x == 0, x, detail::single::turned_sin(x, 0));
}
MP_FN Single cos(Single x) { return detail::single::turned_sin(x, 1); }

MP_FN Single normal_cdf(Single x) {
  using namespace detail::single;
  const Single a = detail::clamp(abs(x), 0, 15);
  const Wide exponent = exact_product(-0.5 * a, a);
  const Single tail = scaled_exp(exponent.high, exponent.low, normal_tail_factor(a));
  return pick(x == 0, 0.5, pick(x > 0, 1 - tail, tail));
}

// The rational functions are those of PPND7 in Wichura (1988), Applied Statistics algorithm AS 241.
MP_FN Single normal_quantile(Single p) {
  using namespace detail::single;
  const Single q = p - 0.5;
  const Single nearer_end = pick(q < 0, p, 1 - p);
  const Single c = fma(-q, q, 0.180625);
  const Single r = sqrt(-log(nearer_end));
  const bool is_central = abs(q) <= 0.425;
  const Single numerator =
      pick(is_central, abs(q) * horner(c, 3.3871327179, 50.434271938, 159.29113202, 59.109374720),
           pick(r <= 5, horner(r - 1.6, 1.4234372777, 2.7568153900, 1.3067284816, 0.17023821103),
                horner(r - 5, 6.6579051150, 3.0812263860, 0.42868294337, 0.017337203997)));
  const Single denominator =
      pick(is_central, horner(c, 1, 17.895169469, 78.757757664, 67.187563600),
           pick(r <= 5, horner(r - 1.6, 1, 0.73700164250, 0.12021132975),
                horner(r - 5, 1, 0.24197894225, 0.012258202635)));
  return detail::flip_sign(pick(nearer_end == 0, infinity, numerator / denominator),
                           detail::to_bits(q));
}

}  // namespace mp
