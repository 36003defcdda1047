#include "backend/cpu/tile_noise.hpp"

#include <algorithm>
#include <bit>

#include "backend/cuda/gpu.hpp"
#include "core/errors.hpp"
#include "core/numbers.hpp"

namespace manypaths {
namespace {

// A multiple of 4 steps, which uses whole Philox blocks, in about 16 kB.
std::uint64_t steps_per_fill(std::uint64_t draws_per_step) {
  return std::max<std::uint64_t>(4,
                                 std::bit_floor(64 / std::max<std::uint64_t>(1, draws_per_step)));
}

// The draws may start and end inside a block.
std::size_t buffer_size(std::uint64_t draws) { return (draws + 8) * MP_TILE_LANES; }

}  // namespace

TileNoise::TileNoise(const Simulation& simulation, int simd)
    : seed_(simulation.seed),
      philox_(seed_),
      generator_(simulation.generator),
      fill_draws_(draw_filler(simd)),
      normals_per_step_(simulation.plugin.table().normals_per_step),
      uniforms_per_step_(simulation.plugin.table().uniforms_per_step),
      most_steps_(steps_per_fill(normals_per_step_ + uniforms_per_step_)),
      normals_(buffer_size(most_steps_ * normals_per_step_)),
      uniforms_(buffer_size(most_steps_ * uniforms_per_step_)) {
  if (generator_ == Generator::curand && !built_with_cuda()) {
    refuse("--generator curand needs cuRAND, but this program was built without the CUDA toolkit");
  }
}

void TileNoise::fill(mp_tile& tile, int lanes) {
  tile.normals = draw(mp::Purpose::normals, normals_per_step_, tile, lanes, normals_.data());
  tile.uniforms = draw(mp::Purpose::uniforms, uniforms_per_step_, tile, lanes, uniforms_.data());
}

const double* TileNoise::draw(mp::Purpose purpose, std::uint64_t per_step, const mp_tile& tile,
                              int lanes, double* buffer) const {
  const std::uint64_t first = tile.first_step * per_step;
  const std::uint64_t count = tile.steps * per_step;
  if (purpose == mp::Purpose::normals && generator_ == Generator::curand) {
    for (int lane = 0; lane < lanes; ++lane) {
      curand_normals_on_host(seed_, tile.path[lane], first, count, buffer + lane, MP_TILE_LANES);
    }
    return buffer;
  }
  fill_draws_(philox_, purpose, tile.path, lanes, first / 4, divide_up(first % 4 + count, 4),
              buffer);
  return buffer + first % 4 * MP_TILE_LANES;
}

}  // namespace manypaths
