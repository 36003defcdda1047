#pragma once

#include <manypaths/abi.h>

#include <array>

#include "core/range.hpp"
#include "device/cpu/aligned.hpp"
#include "device/cpu/vector_noise.hpp"
#include "device/path_program.hpp"

namespace manypaths {

// The 32-bit words that a tile's paths take for one purpose, from either generator.
class TileWords {
 public:
  TileWords(const PathProgram& program, mp::Purpose purpose, std::uint32_t words_per_step,
            std::uint64_t max_steps, int simd);

  // Gives [step][word][lane]. The steps must not pass a multiple of 64. `paths` is aligned.
  const std::uint32_t* draw(const std::uint64_t* paths, int lanes, Range steps);

  // The fast generator's mp::fast_demand_key for each lane, as of the last draw.
  [[nodiscard]] const std::array<std::uint64_t, MP_TILE_LANES>& keys() const { return keys_; }

 private:
  void write_block(mp::PhiloxBlock counter, const std::uint64_t* paths, int lanes,
                   std::uint32_t* words) const;

  mp::Philox philox_;
  bool is_fast_;
  mp::Purpose purpose_;
  std::uint64_t words_per_step_;
  const NoiseCode& code_;
  AlignedArray<std::uint32_t> words_;

  // The fast generators' states at `next_step_` of `paths_`. A draw from there needs no reseeding.
  AlignedArray<std::uint32_t> generators_{std::size_t{4} * MP_TILE_LANES};
  std::vector<std::uint64_t> paths_;
  std::array<std::uint64_t, MP_TILE_LANES> keys_{};
  std::uint64_t next_step_ = 0;
};

}  // namespace manypaths
