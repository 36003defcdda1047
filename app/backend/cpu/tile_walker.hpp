#pragma once

#include <manypaths/abi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "backend/cpu/aligned.hpp"
#include "backend/cpu/tile_noise.hpp"

namespace manypaths {

// One thread's means of stepping a job's paths. Between two tests of the state it gathers the
// running paths into full tiles, so a path that has ended costs nothing.
class TileWalker {
 public:
  TileWalker(const Simulation& simulation, const Plugin& plugin, int simd);

  // Takes a job from start to finish.
  void run(const mp_job& job, Control& control);

  // The same in stages. An advance must not pass a test of the state.
  void start(const mp_job& job);
  void advance(const mp_job& job, std::uint64_t first_step, std::uint64_t end_step);
  void finish(const mp_job& job) const { code_.finish(&job); }

 private:
  void step_tile(const mp_job& job, std::span<const std::uint32_t> members,
                 std::uint64_t first_step, std::uint64_t end_step);
  void gather(const mp_job& job, std::span<const std::uint32_t> members);
  void scatter(const mp_job& job, std::span<const std::uint32_t> members, std::uint64_t end_step);

  const Plugin& plugin_;
  const mp_cpu_code& code_;
  std::size_t state_rows_;
  TileNoise noise_;
  std::vector<std::uint32_t> running_;
  AlignedArray<double> state_;
  AlignedArray<std::uint64_t> path_{MP_TILE_LANES};
  AlignedArray<std::int64_t> status_{MP_TILE_LANES};
  AlignedArray<std::int64_t> steps_taken_{MP_TILE_LANES};
};

}  // namespace manypaths
