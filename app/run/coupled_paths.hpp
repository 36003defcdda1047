// A batch's paths under one program: their arrays on the processor, and the worker that steps them.
// A plain run has one of these; derivatives and the step-size check add others on the same noise.
#pragma once

#include "device/placed_inputs.hpp"
#include "stats/score_sums.hpp"

namespace manypaths {

class Recorder;

class CoupledPaths {
 public:
  // Allocates room for `capacity` paths of each scenario, and this many observations a job. A
  // larger batch, up to `stateless_capacity`, has no room for its states, and must take all its
  // steps in one job.
  CoupledPaths(Backend& backend, const Plan& plan, const PlacedInputs& inputs,
               std::uint64_t capacity, std::size_t observations_per_job,
               std::uint64_t stateless_capacity = 0);

  // Whether the states are wanted even after a batch's last step.
  static bool reads_state(const Backend& backend, const Plan& plan);

  // The processor's memory for each path.
  static std::uint64_t path_bytes(const Plan& plan, const PathProgram& program,
                                  std::size_t observations_per_job);

  // Steps are the run's here, whatever this program's are. `states` has a block a scenario, or none
  // for the model's init. Only a job with a recorder writes records.
  void begin(Range batch, std::uint64_t step, std::span<const StateBlock> states);

  // Gives the batch the rows of constants that a ConstantsSource has made for it.
  void use_rows(const void* rows, std::uint64_t rows_per_scenario) {
    job_.constants = rows;
    job_.scenario_rows = rows_per_scenario;
  }

  // Runs a job that ends at this step. At a pause it returns no counts, and must then be called
  // again with the same step.
  std::vector<PathCounts> advance_to(std::uint64_t step, Control& control,
                                     Recorder* recorder = nullptr);
  [[nodiscard]] std::uint64_t max_steps() const;  // of one job
  void copy_out(std::vector<StateBlock>& states);

  // What the batch has scored since it began here.
  [[nodiscard]] ScoreSums fetch_scores();

  // The most recently submitted job.
  [[nodiscard]] const mp_job& job() const { return job_; }
  [[nodiscard]] std::uint64_t stride() const { return blank_.stride; }
  [[nodiscard]] std::uint64_t running() const { return running_; }
  [[nodiscard]] bool is_stateless() const { return blank_.state == nullptr; }
  Worker& worker() { return *worker_; }

  // Where a job leaves each column of the first scenario.
  [[nodiscard]] std::vector<const double*> columns() const;

  // At one of the last job's inner observations, or else at its end. Where the program has
  // derivatives, it gives those.
  [[nodiscard]] const double* locate(std::optional<std::uint64_t> inner, std::size_t scenario,
                                     const Column& column) const;

 private:
  void set_strides(std::uint64_t paths);
  void lay_out_rows(std::uint64_t paths);

  const Plan& plan_;
  const PathProgram& program_;
  std::uint64_t capacity_;
  std::uint64_t max_paths_;

  std::vector<Memory> memory_;
  double* rows_ = nullptr;  // the states' rows, if any, and then the outputs'
  std::unique_ptr<Worker> worker_;
  Memory host_scores_;  // unless the worker uses the host's memory
  mp_job blank_{};      // with the arrays, but no paths
  mp_job job_{};

  bool has_advanced_ = false;
  bool is_paused_ = false;
  bool reads_state_;
  std::uint64_t running_ = 0;
};

}  // namespace manypaths
