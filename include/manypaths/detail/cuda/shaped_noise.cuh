// Declared normals as mp_job's level and block_steps shape them, a group of steps at a time.
#pragma once

#include <manypaths/abi.h>
#include <manypaths/detail/cuda/noise.cuh>

namespace mp::detail {

template <int Group, int Slots, class Table>
struct ShapedNormals {
  using Draws = double[Group * Slots];

  // Turns the normals of the group of base steps that holds `group` into its own.
  MP_DEVICE void refine(std::uint32_t group, Draws& normals) const {
    const auto levels = static_cast<std::uint32_t>(job.level);
#pragma unroll 1
    for (std::uint32_t level = 1; level <= levels; ++level) {
      const std::uint32_t own = group >> (levels - level);
      Draws details;
      draw_normals(table, philox, path, own / 2, details, level);
      take_half(own % 2 == 1, details, normals);
    }
  }

  // `offsets` is this path's column of the job's blocks, and `weights` are the calendar's, if any.
  // The normals come zeroed if they are to be replaced. A group can reach beyond the job's steps.
  MP_DEVICE void add_offsets(std::uint32_t group, const double* offsets, const double* weights,
                             Draws& normals) const {
    const auto first = static_cast<std::uint32_t>(job.first_step) >> job.level;
    const auto last = static_cast<std::uint32_t>(job.end_step - 1) >> job.level;
    const int shift = __ffs(static_cast<int>(job.block_steps)) - 1;
    const auto stride = static_cast<std::uint32_t>(job.stride);
    MP_UNROLL
    for (int i = 0; i < Group; ++i) {
      const std::uint32_t step = ::min(::max(group * Group + i, first), last);
      const std::uint32_t block = (step >> shift) - (first >> shift);
      const double weight = weights != nullptr ? __ldg(weights + step) : 1;
      const double* row = offsets + std::uint64_t{block * Slots} * stride;
      MP_UNROLL
      for (int slot = 0; slot < Slots; ++slot) {
        normals[i * Slots + slot] += weight * __ldg(row + std::uint64_t{stride} * slot);
      }
    }
  }

  // Refines the first or the second half of a group into a whole group.
  MP_DEVICE static void take_half(bool second, const Draws& details, Draws& normals) {
    Draws finer;
    MP_UNROLL
    for (int i = 0; i < Group * Slots; ++i) {
      const int early = i / Slots / 2 * Slots + i % Slots;
      const int late = early + Group / 2 * Slots;
      finer[i] = half_step_normal(select(second, normals[late], normals[early]),
                                  select(second, details[late], details[early]),
                                  Group == 1 ? second : i / Slots % 2 == 1);
    }
    MP_UNROLL
    for (int i = 0; i < Group * Slots; ++i) {
      normals[i] = finer[i];
    }
  }

  const mp_job& job;
  const Table& table;
  const Philox& philox;
  std::uint64_t path;
};

}  // namespace mp::detail
