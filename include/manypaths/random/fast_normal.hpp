// One 32-bit word w to one normal in float32 operations: Phi^-1(w / 2^32), within 1e-6. It serves
// --generator fast and --precision single.
//
// As in normal.hpp, the word is read as a signed k. The float k picks a row by bits 20-27, which
// are its octave and one of 8 pieces, and the row is a cubic in k. Words k and -k give exactly
// opposite normals, and 2^31 gives 0. Words nearer to 0 than 2^10 are the far tail, and draw 52
// more bits. Their rows give -k, moved away from 0 by a mark that no normal reaches.
#pragma once

#include <manypaths/detail/noise/fast_normal_table.hpp>
#include <manypaths/random/normal.hpp>

namespace mp {

struct alignas(16) FastNormalRow {
  float c0;  // at most -1
  float c1;
  float c2;
  float c3;
};

inline constexpr int fast_normal_row_count = 256;
inline constexpr int fast_normal_row_shift = 20;
inline constexpr FastNormalRow fast_normal_rows[fast_normal_row_count] = {
    MP_FAST_NORMAL_TABLE_ROWS};

inline constexpr float far_tail_mark = 0x1p20F;

// The vector forms give the same bits.
MP_FN float evaluate(const FastNormalRow& row, float k) {
  using namespace detail;
  const float slope = fma_float(fma_float(row.c3, abs_float(k), row.c2), abs_float(k), row.c1);
  return fma_float(slope, k, flip_float_sign(row.c0, float_bits(k)));
}

MP_FN bool is_marked(float normal) { return detail::abs_float(normal) >= far_tail_mark; }

// The normal of a path's declared draw number `draw`, for which the table gave a marked value.
MP_OUTLINED_FN __attribute__((const)) float finish_far_tail(std::uint64_t seed, std::uint64_t path,
                                                            std::uint64_t draw, float marked) {
  const auto k = static_cast<std::int32_t>((marked < 0 ? -far_tail_mark : far_tail_mark) - marked);
  return static_cast<float>(draw_far_tail(Philox(seed), path, static_cast<std::uint32_t>(draw / 4),
                                          draw % 4, static_cast<std::uint32_t>(k)));
}

// A declared normal in float32 is this, or what finish_far_tail makes of it if it is marked.
MP_FN float fast_table_normal(const FastNormalRow* rows, std::uint32_t word) {
  const auto k = static_cast<float>(static_cast<std::int32_t>(word));
  return evaluate(rows[(detail::float_bits(k) >> fast_normal_row_shift) % fast_normal_row_count],
                  k);
}

}  // namespace mp
