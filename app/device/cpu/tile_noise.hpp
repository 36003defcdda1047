#pragma once

#include <manypaths/abi.h>
#include <manypaths/random/counters.hpp>

#include "device/bridge.hpp"
#include "device/cpu/aligned.hpp"
#include "device/cpu/tile_words.hpp"
#include "device/path_program.hpp"

namespace manypaths {

// Makes the noise of a tile, a few steps at a time so that it stays in the first cache.
class TileNoise {
 public:
  TileNoise(const PathProgram& program, int simd);

  [[nodiscard]] std::uint64_t max_steps() const { return max_steps_; }

  // Points the tile at the noise of its steps, for at least its first `lanes` lanes. The steps must
  // not pass a multiple of 64.
  void fill(mp_tile& tile, int lanes);

 private:
  // These draw for a range of steps, as [step][slot][lane], and return where the range starts.
  double* draw(mp::Purpose purpose, std::uint32_t level, Range steps, double* buffer) const;
  double* draw_float_normals(Range steps);
  double* draw_uniforms(Range steps);
  double* draw_bridged(Range steps);
  double* draw_refined(Range steps);
  void draw_demand(Range steps);
  void renew_keys(std::uint64_t path);

  void mirror(const mp_tile& tile, double* normals, double* uniforms) const;

  std::uint64_t seed_;
  mp::Philox philox_;
  Generator generator_;
  bool has_float_normals_;
  bool has_fast_demand_;
  const NoiseCode& code_;
  std::uint64_t normals_per_step_;
  std::uint64_t uniforms_per_step_;
  bool is_scalar_;
  std::uint64_t mirror_;
  std::uint32_t levels_;
  std::uint64_t max_steps_;
  AlignedArray<double> normals_;
  AlignedArray<double> uniforms_;
  AlignedArray<double> details_;
  AlignedArray<std::uint64_t> demand_;
  TileWords normal_words_;
  TileWords uniform_words_;
  TileWords demand_words_;
  std::vector<std::uint32_t> directions_;
  std::vector<double> weights_;
  std::vector<mp::PhiloxBlock> keys_;
  std::optional<std::uint64_t> keyed_path_;
  std::optional<Bridge> bridge_;

  // For each lane of the current tile, the path number without its antithetic bit.
  AlignedArray<std::uint64_t> sources_{MP_TILE_LANES};
  int lanes_ = 0;
  int occupied_lanes_ = 0;
};

}  // namespace manypaths
