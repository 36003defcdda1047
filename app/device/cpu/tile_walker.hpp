#pragma once

#include <manypaths/abi.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/backend.hpp"
#include "device/cpu/aligned.hpp"
#include "device/cpu/gather_interval.hpp"
#include "device/cpu/held_rows.hpp"
#include "device/cpu/lane_queue.hpp"
#include "device/cpu/layout_trial.hpp"
#include "device/cpu/tile_noise.hpp"

namespace manypaths {

// Steps a job's paths on one thread. Every so often it gathers the running paths into full tiles,
// so a path that has ended costs nothing.
class TileWalker {
 public:
  TileWalker(const PathProgram& program, const Plugin& plugin, int simd);

  // Runs a job, and returns false if it paused. Only a model whose step repeats can pause, which it
  // does when `is_late` returns true.
  bool run(const mp_job& job, Control& control, const std::function<bool()>& is_late = {});

  void record(const mp_job& job, const Recording& recording, Control& control);
  void call(const mp_job& job, const mp_call& call) const { code_.call(&job, &call); }

  // The three stages of run(), for a caller that looks at the paths in between.
  void start(const mp_job& job);
  void advance(const mp_job& job, Range steps, const Control* control = nullptr);
  void finish(const mp_job& job) const { code_.finish(&job); }

  // Whether it has found that the plugin has no vector loop for its jobs.
  [[nodiscard]] bool has_found_no_vectors() const {
    return queue_ ? queue_->has_found_no_vectors() : is_vectorised_ == false;
  }

 private:
  void drop_ended(const mp_job& job);

  // These two are for steps that repeat, and return false at a pause.
  bool run_queued(const mp_job& job, const std::function<bool()>& should_pause);
  bool advance_queued(const mp_job& job, Range steps, const std::function<bool()>& should_pause);

  // Returns early if the run is cancelled.
  void step_tile(const mp_job& job, std::span<const std::uint32_t> members, Range steps,
                 const Control* control = nullptr);
  [[nodiscard]] std::optional<TileLayout> fixed_layout(std::size_t members) const;

  // Number is the type of the tile's states.
  template <class Number>
  void walk(const mp_job& job, std::span<const std::uint32_t> members, Range steps,
            TileLayout layout, const Control* control);
  // Takes the tile's steps, and calls keep(array, rows) after each step that recording_ lists.
  void step_and_record(const mp_job& job, mp_tile tile, TileLayout layout, const auto& keep) const;

  // The same at every step, for a job with a tape.
  void step_and_tape(const mp_job& job, mp_tile tile, TileLayout layout,
                     std::span<const std::uint32_t> members, const auto& keep) const;
  void skip_noise(mp_tile& tile) const;

  template <class Number>
  void test_states(const mp_job& job, const Number* states, TileLayout layout, std::uint64_t step);
  [[nodiscard]] std::ptrdiff_t running_lanes() const;

  const Plugin& plugin_;
  mp_cpu_code code_;
  std::size_t state_rows_;
  Recording recording_{};  // of the job in hand
  HeldRows held_rows_;
  bool regathers_often_;
  GatherInterval first_interval_;  // of a job
  std::optional<bool> is_vectorised_;
  LayoutTrial trial_;
  TileNoise noise_;
  std::vector<std::uint32_t> running_;
  std::unique_ptr<LaneQueue> queue_;  // if steps repeat
  std::vector<std::uint32_t> due_;    // for the queue's step
  AlignedArray<std::byte> state_;
  AlignedArray<std::byte> workspace_{MP_TILE_WORKSPACE_BYTES};
  AlignedArray<std::uint64_t> path_{MP_TILE_LANES};
  AlignedArray<std::int64_t> status_{MP_TILE_LANES};
  AlignedArray<std::int64_t> steps_taken_{MP_TILE_LANES};
};

}  // namespace manypaths
