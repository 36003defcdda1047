// The exp and log of --fused: a row of a small table, and a short polynomial (after Tang, 1991). A
// GPU reads the row. A CPU works it out, since vectors gather slowly, and not at all under some
// conditions.
#pragma once

#include <manypaths/detail/math/polynomials.hpp>
#include <manypaths/detail/math/table_rows.hpp>

namespace mp::detail {

inline constexpr double log2_e = 1.4426950408889634;
inline constexpr double ln2 = 0.6931471805599453;

// 2^(k / 256), where `shifted` is k + integer_shift. The table's row j has the bits of this for k =
// j, less j * 2^44, so adding k * 2^44 to row k % 256 gives them for any k.
inline double power_row(double shifted) {
  const std::uint64_t whole = (to_bits(shifted) + 128) & ~std::uint64_t{255};
  const double r = (shifted - from_bits(whole)) * (ln2 / 256);
  return from_bits(to_bits(mp::fma(mp::fma(exp_remainder(r), r, 1), r, 1)) + (whole << 44));
}

// The 128 rows cover an octave in equal steps of a double's bits, and 1 is the middle of one.
struct alignas(16) LogarithmRow {
  double inverse;    // of the row's middle
  double logarithm;  // of 1 / inverse
};
inline constexpr std::uint32_t first_logarithm_word = 0x3fe6b000;

// log(1 + f) is 2 atanh(f / (2 + f)), and one division serves that and the inverse.
inline LogarithmRow logarithm_row(std::uint64_t row) {
  const double middle =
      from_bits((std::uint64_t{first_logarithm_word} << 32) + ((2 * row + 1) << 44));
  const double both = 1 / mp::fma(middle, middle, middle);
  const double inverse = both * (middle + 1);
  const double s = both * mp::fma(middle, middle, -middle);
  return {inverse,
          mp::fma(s, mp::fma(s * s, log_remainder(s * s), 2), mp::fma(-inverse, middle, 1))};
}

#ifdef __CUDACC__
[[maybe_unused]] static __device__ const std::uint64_t device_power_rows[256] = {MP_POWER_ROWS};
[[maybe_unused]] static __device__ const LogarithmRow device_logarithm_rows[128] = {
    MP_LOGARITHM_ROWS};

// The address takes one instruction, where nvcc would spend three.
template <class Row>
MP_DEVICE const Row* row_address(const Row* rows, std::uint32_t row) {
  const Row* address = nullptr;
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(row), "n"(sizeof(Row)), "l"(rows));
  return address;
}
#endif

MP_BANK_CONSTANT(rows_per_unit, 128 * log2_e)
MP_BANK_CONSTANT(row_width, ln2 / 128)
MP_BANK_CONSTANT(banked_ln2, ln2)

// e^(r / 2) for |r| <= ln 2 / 256, to 3e-14.
MP_BANK_POLYNOMIAL(short_exp, 1, 0.5, 0.1250000158, 0x1.55555p-6)

// log(1 + r) / r for |r| <= 2^-8, to 1e-16.
MP_BANK_POLYNOMIAL(short_log, 1, -0.5, 0.333333333319035, -0.25, 0x1.999b3p-3, -0.16666836)

// Computes e^x as the square of e^(x / 2), so that only the last product can overflow or underflow.
MP_FN double tabled_exp(double x) {
#ifdef __CUDA_ARCH__
  std::uint32_t limit = 0;  // the high word of 1000 with the sign of x, in one instruction
  asm("lop3.b32 %0, %1, 0x80000000, 0x408f4000, 0xea;" : "=r"(limit) : "r"(high_word(x)));
  x = from_words(abs(x) > 1000 ? limit : high_word(x), low_word(x));
#else
  x = clamp(x, -1000, 1000);
#endif
  const double shifted = mp::fma(x, rows_per_unit(), integer_shift);
  const double r = mp::fma(integer_shift - shifted, row_width(), x);
#ifdef __CUDA_ARCH__
  const double row = from_bits(__ldg(row_address(device_power_rows, low_word(shifted) % 256)));
  const double scale = from_words(high_word(row) + (low_word(shifted) << 12), low_word(row));
#else
  const double scale = power_row(shifted);
#endif
  const double root = short_exp(r) * scale;
  return root * root;
}

// log(x) + octaves * ln 2 for a positive normal x, within a few roundings.
MP_FN double tabled_log(double x, double octaves = -0.0) {
#ifdef __CUDA_ARCH__
  const std::uint32_t place = high_word(x) - first_logarithm_word;
  const int whole = static_cast<int>(place) >> 20;
  const double k = whole;
  const double m = from_words(high_word(x) - whole * 0x100000U, low_word(x));
  const double2 pair = __ldg(
      reinterpret_cast<const double2*>(row_address(device_logarithm_rows, (place >> 13) % 128)));
  const LogarithmRow row{pair.x, pair.y};
#else
  const std::uint64_t place = to_bits(x) - (std::uint64_t{first_logarithm_word} << 32);
  const std::uint64_t whole = place & 0xfff0000000000000;
  const double k = from_bits(to_bits(0x1p52) | (whole + to_bits(1)) >> 52) - (0x1p52 + 1023);
  const double m = from_bits(to_bits(x) - whole);
  const LogarithmRow row = logarithm_row((place >> 45) % 128);
#endif
  const double r = mp::fma(m, row.inverse, -1);
  return mp::fma(short_log(r), r, mp::fma(k + octaves, banked_ln2(), row.logarithm));
}

}  // namespace mp::detail
