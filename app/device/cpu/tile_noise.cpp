#include "device/cpu/tile_noise.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <manypaths/random/fast_normal.hpp>
#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/wide_vectors.hpp"
#include "device/cuda/gpu.hpp"
#include "device/jobs.hpp"

namespace manypaths {
namespace {

// A multiple of 4 steps, which uses whole Philox blocks, in about 16 kB.
std::uint64_t steps_per_fill(std::uint64_t draws_per_step) {
  return std::max<std::uint64_t>(4,
                                 std::bit_floor(64 / std::max<std::uint64_t>(1, draws_per_step)));
}

// The draws may start and end inside a block of Philox, of the bridge, or of a coarser step.
std::size_t buffer_size(std::uint64_t steps, std::uint64_t per_step) {
  return ((steps + 2 * std::uint64_t{Bridge::longest_block}) * per_step + 8) * MP_TILE_LANES;
}

// The steps that cover `steps` on a grid 2^levels times as coarse.
Range coarsened(Range steps, std::uint32_t levels) {
  return {steps.first >> levels, ((steps.end() - 1) >> levels) + 1 - (steps.first >> levels)};
}

}  // namespace

TileNoise::TileNoise(const PathProgram& program, int simd)
    : seed_(program.noise.seed),
      philox_(seed_),
      generator_(program.noise.generator),
      has_float_normals_(generator_ == Generator::fast ||
                         (generator_ == Generator::philox && program.plugin.is_single())),
      has_fast_demand_(program.plugin.draws_on_demand() && generator_ == Generator::fast),
      code_(noise_code(simd)),
      normals_per_step_(program.plugin.table().normals_per_step),
      uniforms_per_step_(program.plugin.table().uniforms_per_step),
      is_scalar_(simd == MP_SIMD_SCALAR),
      mirror_(program.noise.mirror()),
      levels_(program.refinement),
      // Every fill walks down the bridge from its root.
      max_steps_(generator_ == Generator::sobol
                     ? MP_FINITE_CHECK_STEPS
                     : steps_per_fill(normals_per_step_ + uniforms_per_step_ +
                                      (has_fast_demand_ ? 2 : 0))),
      normals_(buffer_size(max_steps_, normals_per_step_)),
      uniforms_(buffer_size(max_steps_, uniforms_per_step_)),
      details_(buffer_size(max_steps_, levels_ > 0 ? normals_per_step_ : 0)),
      demand_(has_fast_demand_ ? max_steps_ * 2 * MP_TILE_LANES : 0),
      normal_words_(program, mp::Purpose::normals, has_float_normals_ ? normals_per_step_ : 0,
                    max_steps_, simd),
      uniform_words_(program, mp::Purpose::uniforms, uniforms_per_step_, max_steps_, simd),
      demand_words_(program, mp::Purpose::step_demand, 1, max_steps_, simd) {
  if (generator_ == Generator::sobol) {
    bridge_ = bridge_of(program);
    directions_ = bridge_directions(program);
    weights_ = bridge_weights(program);
    bridge_->weights = weights_.empty() ? nullptr : weights_.data();
    bridge_->directions = directions_.data();
    bridge_->normal_rows = mp::normal_rows;
  }
  if (generator_ == Generator::curand && !built_with_cuda()) {
    refuse("--generator curand needs cuRAND, but this program was built without the CUDA toolkit");
  }
}

void TileNoise::fill(mp_tile& tile, int lanes) {
  // A vector loop steps every lane, so even those without a path need numbers in range.
  lanes_ = is_scalar_ ? lanes : MP_TILE_LANES;
  occupied_lanes_ = lanes;
  std::transform(tile.path, tile.path + MP_TILE_LANES, sources_.data(),
                 [&](std::uint64_t path) { return path & ~mirror_; });
  const Range steps{tile.first_step, tile.steps};
  const auto shape = [&] {
    double* normals = draw_refined(steps);
    double* uniforms = draw_uniforms(steps);
    tile.draw_blocks = code_.draw_blocks;
    if (has_fast_demand_) {
      draw_demand(steps);
      tile.demand = demand_.data();
    }
    if (mirror_ != 0) {
      mirror(tile, normals, uniforms);
    }
    tile.normals = normals;
    tile.uniforms = uniforms;
  };
  if (bridge_) {
    renew_keys(tile.path[0]);
  }
  is_scalar_ ? shape() : with_wide_vectors(shape);
}

// A tile's paths are of one scenario, and so share their scrambles.
void TileNoise::renew_keys(std::uint64_t path) {
  const std::uint64_t first = path / sobol_paths * sobol_paths;
  if (std::exchange(keyed_path_, first) != first) {
    keys_.resize(directions_.size() / sobol_bits * sobol_replicates);
    for (std::uint32_t i = 0; i < keys_.size(); ++i) {
      keys_[i] = bridge_->key(first + i % sobol_replicates, i / sobol_replicates);
    }
    bridge_->keys = keys_.data();
  }
}

double* TileNoise::draw(mp::Purpose purpose, std::uint32_t level, Range steps,
                        double* buffer) const {
  const std::uint64_t per_step =
      purpose == mp::Purpose::normals ? normals_per_step_ : uniforms_per_step_;
  const std::uint64_t first = steps.first * per_step;
  const std::uint64_t count = steps.count * per_step;
  if (purpose == mp::Purpose::normals && generator_ == Generator::curand) {
    // These cost too much to draw for an empty lane, and any normal is in range.
    for (int lane = 0; lane < occupied_lanes_; ++lane) {
      curand_normals_on_host(seed_, sources_[lane], first, count, buffer + lane, MP_TILE_LANES);
    }
    return buffer;
  }
  code_.fill_draws(philox_, purpose, level, sources_.data(), lanes_, first / 4,
                   divide_up(first % 4 + count, 4), buffer);
  return buffer + first % 4 * MP_TILE_LANES;
}

double* TileNoise::draw_float_normals(Range steps) {
  const std::uint64_t count = steps.count * normals_per_step_;
  double* normals = normals_.data();
  if (count > 0 && code_.convert_to_normals(normal_words_.draw(sources_.data(), lanes_, steps),
                                            lanes_, count, normals)) {
    for (std::uint64_t row = 0; row < count; ++row) {
      for (int lane = 0; lane < lanes_; ++lane) {
        double& normal = normals[row * MP_TILE_LANES + lane];
        if (const auto value = static_cast<float>(normal); mp::is_marked(value)) {
          normal = mp::finish_far_tail(seed_, sources_[lane], steps.first * normals_per_step_ + row,
                                       value);
        }
      }
    }
  }
  return normals;
}

double* TileNoise::draw_uniforms(Range steps) {
  if (generator_ != Generator::fast || uniforms_per_step_ == 0) {
    return draw(mp::Purpose::uniforms, 0, steps, uniforms_.data());
  }
  const std::uint32_t* words = uniform_words_.draw(sources_.data(), lanes_, steps);
  std::transform(words, words + steps.count * uniforms_per_step_ * MP_TILE_LANES, uniforms_.data(),
                 [](std::uint32_t word) { return mp::uniform_from_word(word); });
  return uniforms_.data();
}

// Makes the words for draws on demand. The plugin applies antithetic mirroring to them itself.
void TileNoise::draw_demand(Range steps) {
  const std::uint32_t* words = demand_words_.draw(sources_.data(), lanes_, steps);
  for (std::uint64_t i = 0; i < steps.count; ++i) {
    const std::uint64_t first = 2 * i * MP_TILE_LANES;
    std::copy_n(words + i * MP_TILE_LANES, MP_TILE_LANES, &demand_[first]);
    std::ranges::copy(demand_words_.keys(), &demand_[first + MP_TILE_LANES]);
  }
}

double* TileNoise::draw_bridged(Range steps) {
  const Bridge& bridge = *bridge_;
  const Range blocks = coarsened(steps, std::countr_zero(bridge.block_steps));
  const Range whole{blocks.first * bridge.block_steps,
                    bridge.steps_between(blocks.first, blocks.end())};
  const std::uint64_t step_size = normals_per_step_ * MP_TILE_LANES;
  double* normals = bridge.block_steps > 1 ? draw(mp::Purpose::normals, 0, whole, normals_.data())
                                           : normals_.data();
  if (bridge.block_steps == 1) {
    std::fill_n(normals, whole.count * step_size, 0);
  }
  for (std::uint32_t slot = 0; slot < bridge.slots; ++slot) {
    const auto shift_block = [&](std::uint32_t block, const double* sums) {
      double* first = normals + (block - blocks.first) * bridge.block_steps * step_size +
                      std::size_t{slot} * MP_TILE_LANES;
      const std::uint32_t count = bridge.steps_between(block, block + 1);
      const auto add_weighted = [&](std::uint32_t i, const double* from, double* to) {
        std::transform(from, from + MP_TILE_LANES, to, to,
                       [weight = bridge.weight(block * bridge.block_steps + i)](
                           double more, double sum) { return sum + weight * more; });
      };
      double offsets[MP_TILE_LANES]{};
      for (std::uint32_t i = 0; i < count; ++i) {
        add_weighted(i, first + i * step_size, offsets);
      }
      for (int lane = 0; lane < MP_TILE_LANES; ++lane) {
        offsets[lane] = bridge.offset(block, sums[lane], offsets[lane]);
      }
      for (std::uint32_t i = 0; i < count; ++i) {
        add_weighted(i, offsets, first + i * step_size);
      }
    };
    bridge.walk<MP_TILE_LANES>(sources_.data(), slot, blocks.first, blocks.end(), shift_block);
  }
  return normals + (steps.first - whole.first) * step_size;
}

// Refines in place from the last step back, so no coarse step is overwritten before it is read.
double* TileNoise::draw_refined(Range steps) {
  Range coarse = coarsened(steps, levels_);
  double* normals = bridge_              ? draw_bridged(coarse)
                    : has_float_normals_ ? draw_float_normals(coarse)
                                         : draw(mp::Purpose::normals, 0, coarse, normals_.data());
  const std::uint64_t step_size = normals_per_step_ * MP_TILE_LANES;
  for (std::uint32_t level = 1; level <= levels_; ++level) {
    const double* details = draw(mp::Purpose::normals, level, coarse, details_.data());
    const Range fine = coarsened(steps, levels_ - level);
    for (std::uint64_t step = fine.end(); step-- > fine.first;) {
      const std::uint64_t from = (step / 2 - coarse.first) * step_size;
      std::transform(normals + from, normals + from + step_size, details + from,
                     normals + (step - fine.first) * step_size,
                     [second = step % 2 == 1](double whole, double detail) {
                       return mp::half_step_normal(whole, detail, second);
                     });
    }
    coarse = fine;
  }
  return normals;
}

// 1 - u is exactly the uniform of the complemented word.
void TileNoise::mirror(const mp_tile& tile, double* normals, double* uniforms) const {
  double signs[MP_TILE_LANES];
  std::transform(tile.path, tile.path + MP_TILE_LANES, signs,
                 [&](std::uint64_t path) { return (path & mirror_) != 0 ? -1 : 1; });
  for (std::uint64_t row = 0; row < tile.steps * normals_per_step_;
       ++row, normals += MP_TILE_LANES) {
    std::transform(normals, normals + MP_TILE_LANES, signs, normals, std::multiplies());
  }
  for (std::uint64_t row = 0; row < tile.steps * uniforms_per_step_;
       ++row, uniforms += MP_TILE_LANES) {
    std::transform(uniforms, uniforms + MP_TILE_LANES, signs, uniforms,
                   [](double uniform, double sign) { return 0.5 + sign * (uniform - 0.5); });
  }
}

}  // namespace manypaths
