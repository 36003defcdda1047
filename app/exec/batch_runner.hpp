// Takes one batch through its steps on a worker, and works out its statistics on the way.
#pragma once

#include <functional>
#include <vector>

#include "device/backend.hpp"
#include "exec/adjoint_pass.hpp"
#include "exec/runner.hpp"
#include "exec/variant.hpp"
#include "stats/path_block.hpp"
#include "stats/series_plan.hpp"
#include "store/batch_state.hpp"

namespace manypaths {

class BatchRunner : public Runner {
 public:
  explicit BatchRunner(const RunContext& context);

  // The processor's memory for each path, with this many observations a job.
  static std::uint64_t path_bytes(const Simulation& simulation, const DeviceLimits& limits,
                                  std::size_t observations_per_job);

  void begin(BatchState batch) override;
  void advance(Control& control) override;
  [[nodiscard]] bool is_done() const override { return batch_.step == simulation_.last_step(); }
  [[nodiscard]] BatchState copy_out() override;
  BatchResult finish() override;
  Worker& worker() override { return variants_[0].worker(); }

 protected:
  [[nodiscard]] const Variant& paths() const { return variants_[0]; }

  // Comes after the job that ends on this observation.
  virtual void observed(std::size_t /*time*/) {}

 private:
  // A stage that the last job has passed: at one of its inner observations, or else at its end.
  struct Snapshot {
    std::size_t stage;
    std::optional<std::uint64_t> inner{};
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
  std::unique_ptr<AdjointPass> adjoint_;
  Memory cells_;  // [probe][SeriesPlan::probe_cells()]
  Memory host_rows_;
  std::vector<std::uint8_t> host_status_;
  std::vector<std::int64_t> host_steps_taken_;

  BatchState batch_;  // without its states, which are in the variants
  bool has_begun_ = false;
  double job_steps_ = 0;
};

}  // namespace manypaths
