// What takes one batch of a run from its start to its totals.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>

#include "device/backend.hpp"
#include "device/placed_inputs.hpp"
#include "run/progress.hpp"
#include "stats/path_block.hpp"
#include "stats/record_rows.hpp"
#include "stats/series_layout.hpp"

namespace manypaths {

// Gets the kept paths' values at one observation time, from any thread.
using TrajectorySink = std::function<void(const TrajectoryPiece&)>;

struct BatchResult {
  Totals totals;
  // The block lies in the runner's host memory until its next batch. Status and steps are also
  // there if a path failed.
  PathBlock block;
};

inline constexpr std::uint64_t min_recording_paths = 1 << 17;  // enough to fill a GPU

// What all runners of a run share.
struct RunContext {
  // It keeps references to all three.
  RunContext(const Plan& what, const Workload& programs, Backend& where)
      : plan(what), work(programs), backend(where), layout(what), sizer(where.limits().launches) {}

  // Gives the processor the read-only data, less any that `earlier` has placed.
  void place_inputs(const PlacedInputs* earlier = nullptr);

  const Plan& plan;
  const Workload& work;
  Backend& backend;
  SeriesLayout layout;
  mutable LaunchSizer sizer;
  // The most paths of a batch that writes records. Recorder raises it if the rows prove to be few.
  mutable std::atomic<std::uint64_t> recording_paths = min_recording_paths;
  std::uint64_t capacity = 0;            // the most paths of a batch that has room for their states
  std::uint64_t stateless_capacity = 0;  // the most of a batch without, which takes one job
  std::size_t observations_per_job = 1;

  std::vector<PlacedInputs> inputs;  // of each program
  std::span<const HistogramGrid> grids;
  Memory edges;  // [slot][max_edges]
  TrajectorySink keep;
  ChunkSink record = drop_chunk;
};

class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  // A batch begins, advances a job at a time until it is done, and finishes. Between two jobs, and
  // at most pauses within one, it can be copied out; otherwise the copy has no states. After a
  // cancelled job, only a new beginning makes sense.
  virtual void begin(BatchState batch) = 0;
  virtual void advance(Control& control) = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
  [[nodiscard]] virtual BatchState copy_out() = 0;
  virtual BatchResult finish() = 0;

  // Does all of that in one go.
  BatchResult run(Range paths, const std::stop_token& stop, std::size_t stratum = 0);

  virtual Worker& worker() = 0;
};

}  // namespace manypaths
