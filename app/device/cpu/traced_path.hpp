#pragma once

#include <span>
#include <vector>

#include "device/cpu/tile_walker.hpp"
#include "device/prepared_steps.hpp"

namespace manypaths {

// One path of a program, a step at a time, in scalar code on the calling thread. It ends just
// as it does in a run.
class TracedPath {
 public:
  // `plugin` is the program's own or its probe, and `position` counts from the run's first path.
  TracedPath(PathProgram program, const Plugin& plugin, std::size_t scenario,
             std::uint64_t position);

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] std::span<const double> state() const { return state_; }
  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] bool has_steps_left() const {
    return status_ == MP_RUNNING && steps() < job_.last_step;
  }

  // Takes this many steps, or as many as are left.
  void advance(std::uint64_t count);
  void step() { advance(1); }

  // Observes the path, which may still fail it.
  void finish() { walker_.finish(job_); }

  // As of the last observation.
  [[nodiscard]] double value(const Column& column) const {
    return (column.from_state ? state_ : outputs_)[column.row];
  }

 private:
  PathProgram program_;
  TileWalker walker_;
  PlacedInputs inputs_;
  PreparedSteps prepared_{program_};
  std::vector<double> state_;
  std::vector<double> outputs_;
  std::uint8_t status_ = MP_RUNNING;
  std::int64_t steps_ = 0;
  mp_job job_;
};

}  // namespace manypaths
