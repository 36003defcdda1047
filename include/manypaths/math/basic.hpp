// Operations that IEEE 754 defines exactly, and the bit handling that the rest is built from.
#pragma once

#include <manypaths/detail/compiler.hpp>

#include <cstdint>

namespace mp {

inline constexpr double pi = 3.141592653589793;
inline constexpr double infinity = __builtin_huge_val();

namespace detail {

// A build for --fused takes the cheap form of each function that has one.
#ifdef MP_FUSED
inline constexpr bool is_fused_build = true;
#else
inline constexpr bool is_fused_build = false;
#endif

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

MP_FN std::uint64_t to_bits(double x) {
#ifdef __CUDA_ARCH__
  return static_cast<std::uint64_t>(__double_as_longlong(x));
#else
  return __builtin_bit_cast(std::uint64_t, x);
#endif
}

MP_FN double from_bits(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __longlong_as_double(static_cast<long long>(bits));
#else
  return __builtin_bit_cast(double, bits);
#endif
}

MP_FN bool is_negative(double x) { return static_cast<std::int64_t>(to_bits(x)) < 0; }

// x, negated where the top bit of `bits` is set.
MP_FN double flip_sign(double x, std::uint64_t bits) {
  return from_bits(to_bits(x) ^ (bits & sign_bit));
}

// The same for floats, under names of their own: overloads would capture models' float arguments.
#ifdef __CUDA_ARCH__
MP_FN std::uint32_t float_bits(float x) { return __float_as_uint(x); }
MP_FN float float_from_bits(std::uint32_t bits) { return __uint_as_float(bits); }
MP_FN float fma_float(float a, float b, float c) { return __fmaf_rn(a, b, c); }
MP_FN float abs_float(float x) { return ::fabsf(x); }
#else
MP_FN std::uint32_t float_bits(float x) { return __builtin_bit_cast(std::uint32_t, x); }
MP_FN float float_from_bits(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }
MP_FN float fma_float(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
MP_FN float abs_float(float x) { return __builtin_fabsf(x); }
#endif

MP_FN float flip_float_sign(float x, std::uint32_t bits) {
  return float_from_bits(float_bits(x) ^ (bits & 0x80000000));
}

// The sign, the exponent and the first 20 bits of the fraction.
MP_FN std::uint32_t high_word(double x) { return static_cast<std::uint32_t>(to_bits(x) >> 32); }

MP_FN std::uint32_t low_word(double x) { return static_cast<std::uint32_t>(to_bits(x)); }

#ifdef __CUDACC__
MP_DEVICE double from_words(std::uint32_t high, std::uint32_t low) {
  return __hiloint2double(static_cast<int>(high), static_cast<int>(low));
}
#endif

// Whether |x| is below a limit whose low word is 0; false for a NaN. The high word of a double
// orders like a float, and a GPU compares those in a unit of their own.
MP_FN bool is_smaller(double x, double limit) {
  return abs_float(float_from_bits(high_word(x))) < float_from_bits(high_word(limit));
}

}  // namespace detail

// The one NaN that is ever stored: processors disagree on the sign and payload of computed ones.
MP_FN double not_a_number() { return detail::from_bits(0x7ff8000000000000); }

// a * b + c with one rounding. Faster than the two operations, and the same on every machine.
MP_FN double fma(double a, double b, double c) {
#ifdef __CUDA_ARCH__
  return __fma_rn(a, b, c);
#else
  return __builtin_fma(a, b, c);
#endif
}

MP_FN double sqrt(double x) {
#ifdef __CUDA_ARCH__
  return __dsqrt_rn(x);
#else
  return __builtin_sqrt(x);
#endif
}

MP_FN double abs(double x) {
#ifdef __CUDA_ARCH__
  return ::fabs(x);
#else
  return __builtin_fabs(x);
#endif
}

MP_FN double floor(double x) {
#ifdef __CUDA_ARCH__
  return ::floor(x);
#else
  return __builtin_floor(x);
#endif
}

MP_FN bool is_nan(double x) { return x != x; }
MP_FN bool is_finite(double x) { return abs(x) < infinity; }

// IEEE 754-2019 maximum and minimum: a NaN is passed on, never hidden, and -0 is below +0. Under
// --fused, the second of two zeros is taken.
MP_FN double max(double a, double b) {
  const double larger = a > b || is_nan(a) ? a : b;
  return !detail::is_fused_build && a == b && detail::is_negative(b) ? a : larger;
}

MP_FN double min(double a, double b) {
  const double smaller = a < b || is_nan(a) ? a : b;
  return !detail::is_fused_build && a == b && !detail::is_negative(b) ? a : smaller;
}

namespace detail {

// c0 + c1 x + c2 x^2 + ...
template <class... Higher>
MP_FN double horner([[maybe_unused]] double x, double c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return c0;
  } else {
    return mp::fma(horner(x, higher...), x, c0);
  }
}

// A number carried as high + low, with about twice the digits of a double.
struct Wide {
  double high;
  double low;
};

// a + b exactly (Knuth's two-sum).
MP_FN Wide exact_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

// The same if a is a multiple of b's last place, as it is if |a| >= |b| (Dekker's fast two-sum).
MP_FN Wide exact_ordered_sum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

MP_FN Wide exact_product(double a, double b) {
  const double product = a * b;
  return {product, mp::fma(a, b, -product)};
}

// Adding this rounds a number below 2^51 to an integer and leaves that integer in the low bits.
// It stands in for conversions between doubles and 64-bit integers, which AVX2 lacks.
inline constexpr double integer_shift = 0x1.8p52;

// A plain select, for code that also serves the other kinds of Real.
MP_FN double pick(bool condition, double if_true, double if_false) {
  return condition ? if_true : if_false;
}

// A select that nvcc cannot turn into an indexed access, which would move an array to local memory.
MP_FN double select(bool condition, double if_true, double if_false) {
#ifdef __CUDA_ARCH__
  asm("{ .reg .pred p; setp.ne.s32 p, %2, 0; selp.f64 %0, %1, %0, p; }"
      : "+d"(if_false)
      : "d"(if_true), "r"(static_cast<int>(condition)));
  return if_false;
#else
  return condition ? if_true : if_false;
#endif
}

MP_FN float select_float(bool condition, float if_true, float if_false) {
#ifdef __CUDA_ARCH__
  asm("{ .reg .pred p; setp.ne.s32 p, %2, 0; selp.f32 %0, %1, %0, p; }"
      : "+f"(if_false)
      : "f"(if_true), "r"(static_cast<int>(condition)));
  return if_false;
#else
  return condition ? if_true : if_false;
#endif
}

#ifdef __CUDACC__
// Whether the condition holds in all threads that run this together. It chooses a shortcut that
// gives the same bits, so that a warp never takes both ways.
MP_DEVICE bool holds_in_warp(bool condition) {
  int all = 0;
  asm("{ .reg .pred p; .reg .b32 m; setp.ne.s32 p, %1, 0; activemask.b32 m; vote.sync.all.pred p, "
      "p, m; selp.s32 %0, 1, 0, p; }"
      : "=r"(all)
      : "r"(static_cast<int>(condition)));
  return all != 0;
}
#endif

// a / b for --fused, as a times 1 / b in two parts (Brisebarre, Muller and Raina, 2004). The
// compiler folds, hoists or shares all but the last two operations. The parts hold 100 bits, so a
// quotient that a double can hold comes out exactly. Both have the sign of b, so infinities and
// zeros give what division does. A subnormal b whose reciprocal overflows gives NaN.
MP_FN double cheap_quotient(double a, double b) {
  const double inverse = 1 / b;
  const double high = inverse * (1 - 0x1p-52);
  double shortfall = mp::fma(-b, high, 1);  // NaN if b is 0 or infinite, where any positive serves
#ifdef __CUDA_ARCH__
  shortfall =
      from_words(is_nan(shortfall) ? high_word(1) : high_word(shortfall), low_word(shortfall));
#else
  shortfall = is_nan(shortfall) ? 1 : shortfall;
#endif
  return mp::fma(a, high, a * (shortfall * inverse));
}

// The same for a divisor that is mostly a literal. nvcc folds no fma, so the shortfall comes from
// products that are exact. The high part has 21 bits, which a GPU's instruction can hold.
MP_FN double quotient_by_constant(double a, double b) {
  const auto leading = [](double x) { return from_bits(to_bits(x) & 0xffffffff00000000); };
  const double inverse = 1 / b;
  const double high = leading(inverse * (1 - 0x1p-52));
  const double shortfall = (1 - leading(b) * high) - (b - leading(b)) * high;
  return mp::fma(a, high, a * (pick(is_nan(shortfall), 1, shortfall) * inverse));
}

// Returns 0 in place of a number that is only rounding error. The overloads for numbers with
// derivatives keep the derivative.
MP_FN double vanished(double /*x*/) { return 0; }

// x held within [low, high]; a NaN stays.
MP_FN double clamp(double x, double low, double high) {
  const double raised = x < low ? low : x;
  return raised > high ? high : raised;
}

}  // namespace detail
}  // namespace mp
