// Declared draws for a tile's paths, a Philox block to each vector lane.
#pragma once

#include <manypaths/random/counters.hpp>

#include <cstdint>

namespace manypaths {

// Writes blocks [first_block, first_block + blocks) of the normals or the uniforms to
// draws[word][lane], for at least the first `lanes` lanes. `paths` and `draws` are aligned.
using FillDraws = void (*)(const mp::Philox& philox, mp::Purpose purpose, std::uint32_t level,
                           const std::uint64_t* paths, int lanes, std::uint32_t first_block,
                           std::uint32_t blocks, double* draws);

FillDraws draw_filler(int simd);

}  // namespace manypaths
