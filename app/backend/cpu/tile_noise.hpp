#pragma once

#include <manypaths/abi.h>
#include <manypaths/random/counters.hpp>

#include "backend/cpu/aligned.hpp"
#include "backend/cpu/vector_noise.hpp"
#include "plugin/simulation.hpp"

namespace manypaths {

// Makes the declared noise of a tile, a few steps at a time so that it stays in the first cache.
class TileNoise {
 public:
  TileNoise(const Simulation& simulation, int simd);

  [[nodiscard]] std::uint64_t most_steps() const { return most_steps_; }

  // Points the tile at the noise of its steps, for its first `lanes` lanes.
  void fill(mp_tile& tile, int lanes);

 private:
  const double* draw(mp::Purpose purpose, std::uint64_t per_step, const mp_tile& tile, int lanes,
                     double* buffer) const;

  std::uint64_t seed_;
  mp::Philox philox_;
  Generator generator_;
  FillDraws fill_draws_;
  std::uint64_t normals_per_step_;
  std::uint64_t uniforms_per_step_;
  std::uint64_t most_steps_;
  AlignedArray<double> normals_;
  AlignedArray<double> uniforms_;
};

}  // namespace manypaths
