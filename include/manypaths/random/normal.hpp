// One 32-bit word w to one normal: Phi^-1(w / 2^32), within 1e-9.
//
// Read as a signed k, the word gives the side and the tail probability |k| / 2^32. Converting k to
// a double yields an octave and a mantissa x in [1, 2). Each of 16 octaves has 32 pieces, each a
// cubic in x. A row packs the cubic into 16 bytes, so that one load fetches it:
//
//   constant  c0 as a double, whose lowest 2 bytes are also bytes 5-6 of c3 (top byte 0x3f)
//   linear    c1 as a double, whose lowest 3 bytes are also bytes 4-6 of c2 (top byte 0xbf)
//
// The fit allows for the shared bits. Words k and -k give exactly opposite normals. The word 2^31
// wraps round to row 0, which gives 0; the words that would share that row, and all those nearer
// to 0, are the far tail, and draw 52 more bits.
#pragma once

#include <manypaths/detail/noise/normal_table.hpp>
#include <manypaths/math/gaussian.hpp>
#include <manypaths/random/counters.hpp>

namespace mp {

struct alignas(16) NormalRow {
  std::uint64_t constant;
  std::uint64_t linear;
};

inline constexpr int normal_row_count = 512;
inline constexpr NormalRow normal_rows[normal_row_count] = {MP_NORMAL_TABLE_ROWS};

// A row's number is bits 47-55 of the double k, less this, modulo the row count.
inline constexpr int normal_row_origin = (1023 + 15) % 16 * 32;

inline constexpr std::int32_t far_tail_edge = 33 << 10;  // 4.32 sigma

MP_FN bool in_far_tail(std::uint32_t word) {
  return word + (far_tail_edge - 1) < 2 * far_tail_edge - 1;
}

// The normal of a word outside the far tail. The vector and GPU forms give the same bits.
MP_FN double table_normal(const NormalRow* rows, std::uint32_t word) {
  using detail::from_bits;
  const std::uint64_t k = detail::to_bits(static_cast<std::int32_t>(word));
  const NormalRow& row = rows[((k >> 47) - normal_row_origin) % normal_row_count];
  const double x = from_bits((k & 0x800fffffffffffff) | 0x3ff0000000000000);
  const double c3 = from_bits(0x3f00000000000000 | (row.constant & 0xffff) << 40);
  const double c2 = from_bits(0xbf00000000000000 | (row.linear & 0xffffff) << 32);
  const double slope = fma(fma(c3, abs(x), c2), abs(x), from_bits(row.linear));
  return fma(slope, x, detail::flip_sign(from_bits(row.constant), k));
}

inline double table_normal(std::uint32_t word) { return table_normal(normal_rows, word); }

// Phi^-1((k + f) / 2^32), mirrored for a negative sum, where `extra` places f within (-1/2, 1/2).
// This reaches 10.5 sigma. (k, extra) and (-k, ~extra) give exactly opposite normals.
MP_FN double far_tail_normal(std::uint32_t word, std::uint64_t extra) {
  const double fraction = (detail::from_bits(0x3ff0000000000000 | extra >> 12) - 1.5) + 0x1p-53;
  const double position = static_cast<std::int32_t>(word) + fraction;
  // Exact even under --fused, since on a CPU the program makes the noise, and not the plugin.
  const detail::Ratio size = detail::tail_quantile_of_log(
      detail::exact_log(detail::reduce_normal_log(abs(position) * 0x1p-32)));
  return detail::flip_sign(-size.numerator / size.denominator, detail::to_bits(position));
}

// The normal of `word`, which is word `place` of the path's block `block` and in the far tail.
MP_FN double draw_far_tail(const Philox& philox, std::uint64_t path, std::uint32_t block,
                           std::uint32_t place, std::uint32_t word, std::uint32_t level = 0) {
  const PhiloxBlock extra = philox(counter(path, Purpose::normal_tails, block, place, level));
  return far_tail_normal(word, std::uint64_t{extra.word[1]} << 32 | extra.word[0]);
}

// The same for any word: the definition of a declared normal.
inline double declared_normal(const Philox& philox, std::uint64_t path, std::uint32_t block,
                              std::uint32_t place, std::uint32_t word, std::uint32_t level = 0) {
  return in_far_tail(word) ? draw_far_tail(philox, path, block, place, word, level)
                           : table_normal(word);
}

}  // namespace mp
