#pragma once

#include <manypaths/abi.h>

#include <array>
#include <cstdint>
#include <functional>
#include <manypaths/detail/cpu/lanes.hpp>
#include <optional>
#include <span>

#include "device/cpu/aligned.hpp"
#include "device/cpu/held_rows.hpp"
#include "device/cpu/tile_noise.hpp"

namespace manypaths {

// Takes paths through one time step of a model whose step repeats. They need different numbers of
// calls, so a lane whose path is done takes the next from a queue, and the vectors stay full.
class LaneQueue {
 public:
  LaneQueue(const PathProgram& program, const Plugin& plugin, int simd);

  // Takes the job's paths `members` through `step`, each from where it last paused. If
  // `should_pause` returns true, this saves their progress and returns false.
  bool take_step(const mp_job& job, std::span<const std::uint32_t> members, std::uint64_t step,
                 const std::function<bool()>& should_pause);

  [[nodiscard]] bool has_found_no_vectors() const { return is_vectorised_ == false; }

 private:
  using LaneSet = mp::detail::LaneSet;

  // Number is the type of the lanes' states.
  template <class Number>
  void run();
  template <class Number>
  LaneSet exchange(Number* states, LaneSet done);
  template <class Number>
  void take_up(Number* states, LaneSet lanes);
  template <class Number>
  void put_back(Number* states, LaneSet lanes);

  // Calls visit(in_lane, in_job) for each number of these lanes' states.
  template <class Number>
  void for_states(Number* states, LaneSet lanes, const auto& visit) const;

  void copy_noise(std::size_t place, int lane);

  const Plugin& plugin_;
  mp_cpu_code code_;
  std::size_t state_rows_;
  HeldRows held_rows_;
  std::optional<bool> is_vectorised_;

  // The noise of the queue's next paths, which the lanes copy.
  TileNoise noise_;
  mp_tile staged_{};
  AlignedArray<std::uint64_t> staged_paths_{MP_TILE_LANES};

  // The lanes.
  AlignedArray<std::byte> state_;
  AlignedArray<double> normals_;
  AlignedArray<double> uniforms_;
  AlignedArray<std::uint64_t> demand_{std::size_t{2} * MP_TILE_LANES};
  AlignedArray<std::byte> workspace_{MP_TILE_WORKSPACE_BYTES};
  AlignedArray<std::uint64_t> path_{MP_TILE_LANES};
  AlignedArray<std::int64_t> status_{MP_TILE_LANES};
  AlignedArray<std::int64_t> steps_taken_{MP_TILE_LANES};
  AlignedArray<std::int64_t> positions_{MP_TILE_LANES};
  std::array<std::uint32_t, MP_TILE_LANES> member_{};
  LaneSet occupied_ = 0;
  bool are_neighbours_ = false;  // the lanes hold consecutive entries of the job

  // The step in hand.
  const mp_job* job_ = nullptr;
  const std::function<bool()>* should_pause_ = nullptr;
  std::span<const std::uint32_t> members_;
  std::size_t next_ = 0;  // among the members
  std::uint64_t step_ = 0;
  bool by_path_ = false;  // the states are [lane][number]
  bool is_paused_ = false;
  unsigned exchanges_ = 0;
};

}  // namespace manypaths
