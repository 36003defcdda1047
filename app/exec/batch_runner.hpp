// Takes one batch through its steps on a worker, and works out its statistics on the way.
#pragma once

#include <functional>
#include <vector>

#include "device/backend.hpp"
#include "exec/variant.hpp"
#include "stats/path_block.hpp"
#include "stats/series_plan.hpp"
#include "store/batch_state.hpp"

namespace manypaths {

// Gets the kept paths' values at one observation time, from any thread.
using TrajectorySink = std::function<void(const TrajectoryPiece&)>;

struct BatchResult {
  Totals totals;
  // In the runner's host memory, until its next batch. Status and steps are also there if a path
  // failed.
  PathBlock block;
};

// What all runners of a run share.
struct RunContext {
  RunContext(const Simulation& what, Backend& where)
      : simulation(what), backend(where), plan(what), sizer(where.limits().launches) {}

  const Simulation& simulation;
  Backend& backend;
  SeriesPlan plan;
  mutable LaunchSizer sizer;
  std::uint64_t capacity = 0;  // the most paths of a batch
  std::size_t observations_per_job = 1;

  std::vector<PlacedInputs> variants;
  std::span<const HistogramGrid> grids;
  Memory edges;  // [probe][most_edges]
  TrajectorySink keep;
};

class BatchRunner {
 public:
  explicit BatchRunner(const RunContext& context);

  // The processor's memory for each path, with this many observations a job.
  static std::uint64_t path_bytes(const Simulation& simulation, std::size_t observations_per_job);

  // A batch begins, advances a job at a time until it is done, and finishes. Between two jobs it
  // can be copied out. After a cancelled job, only a new beginning makes sense.
  void begin(BatchState batch);
  void advance(Control& control);
  [[nodiscard]] bool is_done() const { return batch_.step == simulation_.last_step(); }
  [[nodiscard]] BatchState copy_out();
  BatchResult finish();

  // Does all of that in one go.
  BatchResult run(Range paths, const std::stop_token& stop);

  Worker& worker() { return variants_[0].worker(); }

 private:
  // One stage's [number][path] arrays.
  struct Snapshot {
    std::size_t stage;
    const double* outputs;
    const double* state;
  };

  [[nodiscard]] std::uint64_t running() const;
  [[nodiscard]] std::uint64_t next_end() const;
  [[nodiscard]] std::vector<Snapshot> snapshots() const;
  [[nodiscard]] const double* locate(const Snapshot& snapshot, std::size_t scenario,
                                     std::size_t column) const;

  std::vector<StateBlock> initial_states();
  void measure(const std::vector<Snapshot>& snapshots);
  void measure_first_leaf(const Snapshot& last);
  void count_cells(const std::vector<Snapshot>& snapshots);
  void keep_paths(const Snapshot& snapshot);
  std::vector<std::uint64_t> fetch_cells();
  PathBlock fetch_paths();

  const RunContext& context_;
  const Simulation& simulation_;
  std::vector<Variant> variants_;
  Memory cells_;  // [probe][SeriesPlan::probe_cells()]
  Memory host_rows_;
  std::vector<std::uint8_t> host_status_;
  std::vector<std::int64_t> host_steps_taken_;

  BatchState batch_;  // without its states, which are in the variants
  bool has_begun_ = false;
  double job_steps_ = 0;
};

}  // namespace manypaths
