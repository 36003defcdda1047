// Declared noise on the GPU: words from Philox, normals from a table in shared memory.
#pragma once

#include <manypaths/random/normal.hpp>

namespace mp::detail {

static __device__ const NormalRow device_normal_rows[normal_row_count] = {MP_NORMAL_TABLE_ROWS};

// (a & b) | c in one instruction; nvcc makes two of it when b and c are both constants.
MP_DEVICE unsigned and_or(unsigned a, unsigned b, unsigned c) {
  unsigned result;
  asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
}

// The table in shared memory, interleaved 2^copies_log2 times. With 8 copies, each lane of a
// quarter warp has banks of its own, and a look-up never conflicts.
class SharedNormalTable {
 public:
  MP_FN static constexpr unsigned bytes(unsigned copies_log2) {
    return sizeof(normal_rows) << copies_log2;
  }

  MP_DEVICE SharedNormalTable(const void* memory, unsigned copies_log2)
      : rows_(static_cast<const char*>(memory)),
        shift_(11 - copies_log2),
        row_mask_((normal_row_count - 1) << (4 + copies_log2)),
        copy_offset_((threadIdx.x & ((1U << copies_log2) - 1)) * sizeof(NormalRow)) {}

  // The whole block calls this, then synchronises. The rows are rotated so that a look-up need not
  // subtract normal_row_origin.
  MP_DEVICE static void fill(void* memory, unsigned copies_log2) {
    for (unsigned i = threadIdx.x; i < normal_row_count << copies_log2; i += blockDim.x) {
      static_cast<NormalRow*>(memory)[i] =
          device_normal_rows[((i >> copies_log2) - normal_row_origin) % normal_row_count];
    }
  }

  // Returns table_normal of a word, given as the signed number k. It works on the 32-bit halves of
  // each double, as the GPU's registers do.
  MP_DEVICE double normal(double k) const {
    const unsigned high = __double2hiint(k);
    const auto row =
        *reinterpret_cast<const uint4*>(rows_ + and_or(high >> shift_, row_mask_, copy_offset_));
    const double x = __hiloint2double(and_or(high, 0x800fffff, 0x3ff00000), __double2loint(k));
    const double c3 = __hiloint2double(__byte_perm(row.x, 0xbf3f0000, 0x6104), 0);
    const double c2 = __hiloint2double(__byte_perm(row.z, 0xbf3f0000, 0x7210), 0);
    const double slope = fma(fma(c3, abs(x), c2), abs(x), __hiloint2double(row.w, row.z));
    return fma(slope, x, __hiloint2double(row.y ^ (high & 0x80000000), row.x));
  }

 private:
  const char* rows_;
  unsigned shift_;
  unsigned row_mask_;
  unsigned copy_offset_;
};

// The same table in global memory, for kernels that seldom need it and whose shared memory holds
// the float32 table.
struct GlobalNormalTable {
  MP_DEVICE static double normal(double k) {
    return table_normal(device_normal_rows, static_cast<std::int32_t>(k));
  }
};

// Draws the words [group * Count, (group + 1) * Count) of one of a path's declared streams.
template <int Count>
MP_DEVICE void draw_words(const Philox& philox, std::uint64_t path, Purpose purpose,
                          std::uint32_t group, std::uint32_t (&words)[Count],
                          std::uint32_t level = 0) {
  constexpr int max_skipped = Count % 4 == 0 ? 0 : Count % 2 == 0 ? 2 : 3;
  constexpr int blocks = (Count + max_skipped + 3) / 4;
  const std::uint32_t first_block =
      Count % 4 == 0 ? group * (Count / 4) : std::uint64_t{group} * Count / 4;
  const std::uint32_t skipped = group * Count % 4;
  std::uint32_t window[4 * blocks];
  MP_UNROLL
  for (int b = 0; b < blocks; ++b) {
    const PhiloxBlock block = philox(counter(path, purpose, first_block + b, 0, level));
    MP_UNROLL
    for (int i = 0; i < 4; ++i) {
      window[4 * b + i] = block.word[i];
    }
  }
  // Shifting by selects keeps the window in registers.
  MP_UNROLL
  for (int shift = Count % 2 == 0 ? 2 : 1; shift <= max_skipped; shift *= 2) {
    MP_UNROLL
    for (int i = 0; i + shift < 4 * blocks; ++i) {
      window[i] = (skipped & shift) != 0 ? window[i + shift] : window[i];
    }
  }
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    words[i] = window[i];
  }
}

// Mends the normals of far-tail words. It runs once in 63,551 draws, so it is small, not fast: it
// makes the words again, where keeping them would cost the step loop their registers.
template <int Count>
MP_DEVICE void redraw_far_tails(const Philox& philox, std::uint64_t path, std::uint32_t group,
                                std::uint32_t level, double (&normals)[Count]) {
  const std::uint64_t first_draw = std::uint64_t{group} * Count;
  const auto first_block = static_cast<std::uint32_t>(first_draw / 4);
  const int skipped = static_cast<int>(first_draw % 4);
#pragma unroll 1
  for (int b = 0; 4 * b < skipped + Count; ++b) {
    PhiloxBlock block = philox(counter(path, Purpose::normals, first_block + b, 0, level));
#pragma unroll 1
    for (int place = 0; place < 4; ++place) {
      const std::uint32_t word = block.word[0];
      block = {{block.word[1], block.word[2], block.word[3], 0}};
      if (in_far_tail(word)) {
        const double normal = draw_far_tail(philox, path, first_block + b, place, word, level);
        MP_UNROLL
        for (int i = 0; i < Count; ++i) {
          normals[i] = select(i == 4 * b + place - skipped, normal, normals[i]);
        }
      }
    }
  }
}

// Gives declared_normal for the draws [group * Count, (group + 1) * Count).
template <int Count, class Table>
MP_DEVICE void draw_normals(const Table& table, const Philox& philox, std::uint64_t path,
                            std::uint32_t group, double (&normals)[Count],
                            std::uint32_t level = 0) {
  std::uint32_t words[Count];
  draw_words(philox, path, Purpose::normals, group, words, level);
  // The high half of a double orders like a float, and the float minimum takes |x| for free.
  const float edge = __int_as_float(static_cast<int>(to_bits(far_tail_edge) >> 32));
  float least = edge;
  MP_UNROLL
  for (int i = 0; i < Count; ++i) {
    const double k = static_cast<std::int32_t>(words[i]);
    least = fminf(least, fabsf(__int_as_float(__double2hiint(k))));
    normals[i] = table.normal(k);
  }
  if (__builtin_expect(least < edge, 0)) {
    redraw_far_tails(philox, path, group, level, normals);
  }
}

}  // namespace mp::detail
