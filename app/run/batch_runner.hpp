// Takes one batch through its steps on a worker, and works out its statistics on the way.
#pragma once

#include <functional>
#include <vector>

#include "device/backend.hpp"
#include "device/constants_source.hpp"
#include "run/coupled_paths.hpp"
#include "run/progress.hpp"
#include "run/recorder.hpp"
#include "run/runner.hpp"
#include "stats/path_block.hpp"
#include "stats/series_layout.hpp"

namespace manypaths {

class BatchRunner : public Runner {
 public:
  explicit BatchRunner(const RunContext& context);

  // The processor's memory for each path, with this many observations a job.
  static std::uint64_t path_bytes(const Plan& plan, const DeviceLimits& limits,
                                  std::size_t observations_per_job);

  void begin(BatchState batch) override;
  void advance(Control& control) override;
  [[nodiscard]] bool is_done() const override { return batch_.step == plan_.grid.last_step(); }
  [[nodiscard]] BatchState copy_out() override;
  BatchResult finish() override;
  Worker& worker() override { return programs_[0].worker(); }

 protected:
  [[nodiscard]] const CoupledPaths& paths() const { return programs_[0]; }

  // Comes after the job that ends on this observation.
  virtual void observed(std::size_t /*time*/) {}

 private:
  // A stage that the last job has passed: at one of its inner observations, or else at its end.
  struct Snapshot {
    std::size_t stage;
    std::optional<std::uint64_t> inner{};
  };

  // One job of all programs, which may be paused on its way.
  struct Job {
    std::uint64_t end;
    std::uint64_t running_before;
    std::size_t programs_done = 0;
    std::vector<PathCounts> path_counts{};
    double seconds = 0;
  };

  bool step_programs(Job& job, Control& control);

  [[nodiscard]] std::uint64_t running() const;
  [[nodiscard]] bool can_save_paused_job() const;
  [[nodiscard]] std::vector<Snapshot> snapshots() const;
  [[nodiscard]] const double* locate(const Snapshot& snapshot, std::size_t scenario,
                                     std::size_t column) const;

  std::vector<StateBlock> initial_states();
  void make_rows(const Control& control);
  void measure(const std::vector<Snapshot>& snapshots);
  void measure_first_leaf(const Snapshot& last);
  void count_cells(const std::vector<Snapshot>& snapshots);
  void keep_paths(const Snapshot& snapshot);
  std::vector<std::uint64_t> fetch_cells();
  PathBlock fetch_paths();

  const RunContext& context_;
  const Plan& plan_;
  std::vector<CoupledPaths> programs_;
  std::unique_ptr<BatchPass> pass_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<BatchConstants> rows_;  // if the plan has a ConstantsSource
  bool lacks_rows_ = false;
  Memory cells_;  // [slot][SeriesLayout::slot_cells()]
  Memory host_rows_;
  std::vector<std::uint8_t> host_status_;
  std::vector<std::int64_t> host_steps_taken_;

  BatchState batch_;  // without its states, which are in the programs' paths
  bool has_begun_ = false;
  std::optional<Job> under_way_;
  std::uint64_t furthest_loaded_step_ = 0;  // see BatchPosition
  double seconds_ = 0;                      // of the batch's jobs so far
  double job_steps_ = 0;
};

}  // namespace manypaths
