// Which Philox counter serves which draw. The key is the seed.
//
//   word 0     a block number, or the step for draws on demand
//   word 1     purpose (4 bits) | level of refinement (8 bits) | detail (20 bits)
//   words 2-3  the path
//
// Purpose 0 is the stream of cuRAND's curand_init(seed, path, 0). Any change here changes the
// numbers that a seed gives, and needs a new MP_NOISE_VERSION.
#pragma once

#include <manypaths/math/basic.hpp>
#include <manypaths/random/philox.hpp>

namespace mp {

enum class Purpose : std::uint8_t {
  normals = 0,       // declared; draw number step * count + slot takes that word of the stream
  normal_tails = 1,  // more bits for a normal in the far tail; detail: its word in the block
  uniforms = 2,      // declared, and numbered like the normals
  step_demand = 3,   // detail: the block within the step
  init_demand = 4,   // detail: the block
  bridge = 5,        // word 0: a node of the Brownian bridge; detail: the slot
  scramble = 6,      // word 0: a Sobol dimension; the path stands for a replicate
  fast_seed = 7,     // word 0: the step / 64; detail: the purpose that the seeded words serve
  resampling = 8,    // word 0: a filter's observation, or a generation of splitting
  parameter = 15,    // word 0: a drawn parameter; detail: 1 for the scramble of its Sobol points
};

inline constexpr std::uint32_t counter_details = 1U << 20;

// A path's declared draws of one kind must fit the 2^32 blocks of word 0.
inline constexpr std::uint64_t declared_draw_limit = std::uint64_t{1} << 34;

MP_FN PhiloxBlock counter(std::uint64_t path, Purpose purpose, std::uint32_t position,
                          std::uint32_t detail = 0, std::uint32_t level = 0) {
  return {{position, static_cast<std::uint32_t>(purpose) << 28 | level << 20 | detail,
           static_cast<std::uint32_t>(path), static_cast<std::uint32_t>(path >> 32)}};
}

// The normal of the first or second half of a step whose own is `whole`. `detail` is a fresh one.
MP_FN double half_step_normal(double whole, double detail, bool second) {
  return (whole + (second ? -detail : detail)) * 0.7071067811865476;
}

// A declared uniform: the middle of one of 2^32 cells, so never 0 or 1.
MP_FN double uniform_from_word(std::uint32_t word) { return fma(word, 0x1p-32, 0x1p-33); }

// The same in float32, from the word as a float. Rounding would take the last cells to 1.
MP_FN float float_uniform(float word) {
  const float uniform = detail::fma_float(word, 0x1p-32F, 0x1p-33F);
  return uniform < 1 ? uniform : 1 - 0x1p-24F;
}

}  // namespace mp
