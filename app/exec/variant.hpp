// One variant of a batch: its arrays on the processor, and the worker that steps them. A plain run
// has one variant; sensitivities and the step-size check add others.
#pragma once

#include "device/backend.hpp"

namespace manypaths {

// A variant's read-only data, where its jobs can read it.
struct PlacedVariant {
  const Simulation& simulation;
  std::shared_ptr<const void> constants;
  std::shared_ptr<const PackedTables> packed_tables;  // in the host's memory
  std::shared_ptr<const void> tables;
};

class Variant {
 public:
  // With room for `capacity` paths of each scenario, and this many observations a job.
  Variant(Backend& backend, const PlacedVariant& placed, std::uint64_t capacity,
          std::size_t observations_per_job);

  // The processor's memory for each path.
  static std::uint64_t path_bytes(const Simulation& simulation, std::size_t observations_per_job);

  // Steps are the run's here, whatever this variant's are. `states` has a block a scenario, or none
  // for the model's init.
  void begin(Range batch, std::uint64_t step, std::span<const StateBlock> states);
  std::vector<PathCounts> advance_to(std::uint64_t step, Control& control);
  void copy_out(std::vector<StateBlock>& states);

  // The last one.
  [[nodiscard]] const mp_job& job() const { return job_; }
  [[nodiscard]] std::uint64_t stride() const { return blank_.stride; }
  [[nodiscard]] std::uint64_t running() const { return running_; }
  Worker& worker() { return *worker_; }

  // Among these [number][path] arrays; the derivative, where the variant has them.
  [[nodiscard]] const double* locate(const double* outputs, const double* state,
                                     std::size_t scenario, const Column& column) const;

 private:
  const Simulation& simulation_;

  std::unique_ptr<Worker> worker_;
  std::vector<Memory> memory_;
  mp_job blank_{};  // with the arrays, but no paths
  mp_job job_{};

  bool has_advanced_ = false;
  bool reads_state_;
  std::uint64_t running_ = 0;
};

}  // namespace manypaths
