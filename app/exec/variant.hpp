// One variant of a batch: its arrays on the processor, and the worker that steps them. A plain run
// has one variant; sensitivities and the step-size check add others.
#pragma once

#include "device/placed_inputs.hpp"
#include "stats/tally_sums.hpp"

namespace manypaths {

class Variant {
 public:
  // With room for `capacity` paths of each scenario, and this many observations a job.
  Variant(Backend& backend, const PlacedInputs& inputs, std::uint64_t capacity,
          std::size_t observations_per_job);

  // The processor's memory for each path.
  static std::uint64_t path_bytes(const Simulation& simulation, std::size_t observations_per_job);

  // Steps are the run's here, whatever this variant's are. `states` has a block a scenario, or none
  // for the model's init.
  void begin(Range batch, std::uint64_t step, std::span<const StateBlock> states);
  std::vector<PathCounts> advance_to(std::uint64_t step, Control& control);
  void copy_out(std::vector<StateBlock>& states);

  // What the batch has scored since it began here.
  [[nodiscard]] TallySums fetch_tallies();

  // The most recently submitted job.
  [[nodiscard]] const mp_job& job() const { return job_; }
  [[nodiscard]] std::uint64_t stride() const { return blank_.stride; }
  [[nodiscard]] std::uint64_t running() const { return running_; }
  Worker& worker() { return *worker_; }

  // Where a job leaves each column of the first scenario.
  [[nodiscard]] std::vector<const double*> columns() const;

  // At one of the last job's inner observations, or else at its end. Where the variant has
  // derivatives, it gives those.
  [[nodiscard]] const double* locate(std::optional<std::uint64_t> inner, std::size_t scenario,
                                     const Column& column) const;

 private:
  const Simulation& simulation_;

  std::vector<Memory> memory_;
  std::unique_ptr<Worker> worker_;
  Memory host_tallies_;  // unless the worker uses the host's memory
  mp_job blank_{};       // with the arrays, but no paths
  mp_job job_{};

  bool has_advanced_ = false;
  std::size_t saved_rows_;  // of the state, and of the outputs that follow it
  bool reads_state_;
  std::uint64_t running_ = 0;
};

}  // namespace manypaths
