// Takes one batch through its steps on a worker, and works out its statistics on the way.
#pragma once

#include <functional>
#include <vector>

#include "backend/backend.hpp"
#include "backend/jobs.hpp"
#include "backend/series_plan.hpp"
#include "stats/path_block.hpp"

namespace manypaths {

// Gets the kept paths' values at one observation time, from any thread.
using TrajectorySink = std::function<void(const TrajectoryPiece&)>;

struct BatchResult {
  std::vector<Tally> tallies;          // one a scenario
  std::vector<Moments> moments;        // as SeriesPlan orders them
  std::vector<std::uint64_t> running;  // [scenario][time], if a model that stops is observed
  // In the runner's host memory, until its next batch. Status and steps are also there if a path
  // failed.
  PathBlock paths;
};

// What all runners of a run share.
struct RunContext {
  const Simulation& simulation;
  Backend& backend;
  SeriesPlan plan;
  std::uint64_t batch_size = 0;
  std::size_t observations_per_job = 1;
  std::vector<double> tables;
  std::shared_ptr<const void> placed_constants;
  std::shared_ptr<const void> placed_tables;
  std::span<const Outline> outlines;
  Memory edges;   // [probe][most_edges]
  Memory counts;  // [probe][histogram_cells]
  TrajectorySink keep;
};

class BatchRunner {
 public:
  explicit BatchRunner(const RunContext& context);

  // The processor's memory for each path, with this many observations a job.
  static std::uint64_t path_bytes(const Simulation& simulation, std::size_t observations_per_job);

  BatchResult run(Batch batch, Control& control);
  Worker& worker() { return *worker_; }

 private:
  // One stage's [number][path] arrays.
  struct Snapshot {
    std::size_t stage;
    const double* outputs;
    const double* state;
  };

  [[nodiscard]] mp_job first_job(Batch batch) const;
  [[nodiscard]] std::uint64_t next_end(const mp_job& job, std::uint64_t running) const;
  [[nodiscard]] std::vector<Snapshot> snapshots_of(const mp_job& job) const;
  [[nodiscard]] const double* locate(const Snapshot& snapshot, std::size_t scenario,
                                     std::size_t column) const;

  std::vector<std::uint64_t> load(const mp_job& job);
  void measure(const std::vector<Snapshot>& snapshots, std::uint64_t paths, BatchResult& result);
  void keep_paths(const Snapshot& snapshot, Batch batch);
  void fetch_paths(const mp_job& job, Batch batch, BatchResult& result);
  void count_running(BatchResult& result) const;

  const RunContext& context_;
  const Simulation& simulation_;
  std::uint64_t scenario_stride_;
  std::uint64_t stride_;
  std::unique_ptr<Worker> worker_;
  Memory state_;
  Memory outputs_;
  Memory status_;
  Memory steps_taken_;
  Memory observed_outputs_;
  Memory observed_state_;
  Memory host_rows_;
  std::vector<std::uint8_t> host_status_;
  std::vector<std::int64_t> host_steps_taken_;
};

}  // namespace manypaths
