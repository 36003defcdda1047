// fast_normal on the GPU, from a table in shared memory.
#pragma once

#include <manypaths/detail/cuda/noise.cuh>
#include <manypaths/random/fast_normal.hpp>

namespace mp::detail {

static __device__ const FastNormalRow device_fast_normal_rows[fast_normal_row_count] = {
    MP_FAST_NORMAL_TABLE_ROWS};

// Its copies are interleaved as those of SharedNormalTable are.
class SharedFastTable {
 public:
  MP_FN static constexpr unsigned bytes(unsigned copies_log2) {
    return sizeof(fast_normal_rows) << copies_log2;
  }

  MP_DEVICE SharedFastTable(void* memory, unsigned copies_log2)
      : rows_(static_cast<const char*>(memory)),
        shift_(fast_normal_row_shift - 4 - copies_log2),
        row_mask_((fast_normal_row_count - 1) << (4 + copies_log2)),
        copy_offset_((threadIdx.x & ((1U << copies_log2) - 1)) * sizeof(FastNormalRow)) {}

  // The whole block calls this, then synchronises.
  MP_DEVICE static void fill(void* memory, unsigned copies_log2) {
    for (unsigned i = threadIdx.x; i < fast_normal_row_count << copies_log2; i += blockDim.x) {
      static_cast<FastNormalRow*>(memory)[i] = device_fast_normal_rows[i >> copies_log2];
    }
  }

  // Converts words to the normals of a path's draws from number `first_draw()` on. A far-tail row's
  // c0 is the mark, so a sum of products of pairs of c0 finds one in half an instruction a draw.
  template <int Count>
  MP_DEVICE void convert(const std::uint32_t (&words)[Count], std::uint64_t seed,
                         std::uint64_t path, const auto& first_draw,
                         float (&normals)[Count]) const {
    float constants[Count + 1];
    constants[Count] = -1;
    MP_UNROLL
    for (int i = 0; i < Count; ++i) {
      const auto k = static_cast<float>(static_cast<std::int32_t>(words[i]));
      const FastNormalRow row = *reinterpret_cast<const FastNormalRow*>(
          rows_ + and_or(float_bits(k) >> shift_, row_mask_, copy_offset_));
      normals[i] = evaluate(row, k);
      constants[i] = row.c0;
    }
    float sum = constants[0] * constants[1];
    MP_UNROLL
    for (int i = 2; i < Count; i += 2) {
      sum = fma_float(constants[i], constants[i + 1], sum);
    }
    if (__builtin_expect(sum >= far_tail_mark, 0)) {
      MP_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (is_marked(normals[i])) {
          normals[i] = finish_far_tail(seed, path, first_draw() + i, normals[i]);
        }
      }
    }
  }

 private:
  const char* rows_;
  unsigned shift_;
  unsigned row_mask_;
  unsigned copy_offset_;
};

}  // namespace mp::detail
