// A simulation on a back end: its batch size, its read-only data, and a runner for each batch that
// can be in memory at once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/batch_runner.hpp"

namespace manypaths {

class Engine {
 public:
  // Chooses the back end and claims its memory. It keeps a reference to the simulation.
  Engine(const Simulation& simulation, const Resources& resources);

  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] const SeriesPlan& plan() const { return context_.plan; }

  // Set when the automatic choice fell on the CPU.
  [[nodiscard]] const std::string& why_not_gpu() const { return why_not_gpu_; }

  // A power of two of leaves.
  [[nodiscard]] std::uint64_t batch_size() const { return context_.batch_size; }

  // Both come before the first batch. The outlines must last.
  void use_outlines(std::span<const Outline> outlines);
  void send_trajectories_to(TrajectorySink sink) { context_.keep = std::move(sink); }

  // This many calls of run may be under way at once, in different slots. One more slot holds the
  // batch that is being written.
  [[nodiscard]] unsigned concurrency() const { return backend_->appetite().concurrency; }
  [[nodiscard]] std::size_t slots() const { return runners_.size(); }
  BatchResult run(std::size_t slot, Batch batch, Control& control) {
    return runners_[slot].run(batch, control);
  }

  // [probe][histogram_cells], over all batches so far.
  [[nodiscard]] std::vector<std::uint64_t> histogram_counts();

 private:
  std::string why_not_gpu_;
  std::unique_ptr<Backend> backend_;
  RunContext context_;
  std::vector<BatchRunner> runners_;
};

}  // namespace manypaths
