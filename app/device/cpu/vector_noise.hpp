// Random numbers for a tile's paths, one path to each vector lane. All arrays end in an axis of
// MP_TILE_LANES and are aligned, and at least their first `lanes` lanes are written.
#pragma once

#include <manypaths/abi.h>

#include <cstdint>
#include <manypaths/random/counters.hpp>

namespace manypaths {

// The same bits at each vector width.
struct NoiseCode {
  // Writes blocks [first_block, first_block + blocks) of the normals or the uniforms to
  // draws[word][lane].
  void (*fill_draws)(const mp::Philox& philox, mp::Purpose purpose, std::uint32_t level,
                     const std::uint64_t* paths, int lanes, std::uint32_t first_block,
                     std::uint32_t blocks, double* draws);

  // Writes each path's block of this counter, whose own path is ignored, as two pairs of words. A
  // pair's first word is its low half.
  void (*fill_block)(const mp::Philox& philox, mp::PhiloxBlock counter, const std::uint64_t* paths,
                     int lanes, std::uint64_t* pairs);

  mp_draw_blocks draw_blocks;  // null in scalar code

  // Writes the next `count` words of the lanes' mp::Sfc32, whose four words are state[word][lane].
  void (*fill_fast_words)(std::uint32_t* state, int lanes, std::uint64_t count,
                          std::uint32_t* words);

  // Reads `count` words a lane off the float32 table. True if any normal is marked as far-tail.
  bool (*convert_to_normals)(const std::uint32_t* words, int lanes, std::uint64_t count,
                             double* normals);
};

const NoiseCode& noise_code(int simd);

}  // namespace manypaths
