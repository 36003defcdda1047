// A plan on a back end: its batch size, its read-only data, and a runner for each batch that
// can be in memory at once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "run/runner.hpp"

namespace manypaths {

// What resuming and MPI ask of a run's batches.
struct Demands {
  std::uint64_t saved_batch = 0;  // the paths of the largest one in a checkpoint
  bool shared_out = false;        // among ranks, in smaller batches
};

class Engine {
 public:
  // Chooses the back end and claims its memory. It keeps a reference to the plan.
  Engine(const Plan& plan, const Resources& resources, Demands demands = {});

  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] ThreadPool& threads() const { return resources_.pools->threads; }
  [[nodiscard]] const std::stop_token& stop() const { return resources_.stop; }
  [[nodiscard]] const SeriesLayout& layout() const { return context_.layout; }

  // Set when the automatic choice fell on the CPU.
  [[nodiscard]] const std::string& why_not_gpu() const { return why_not_gpu_; }

  // The paths that a new batch should have, going by the speed so far: a power of two of leaves.
  // `capacity` is the most paths whose states the memory has room for.
  [[nodiscard]] std::uint64_t batch_size() const;
  [[nodiscard]] std::uint64_t capacity() const { return context_.capacity; }

  // These come before the first batch. The histogram grids must last.
  void use_grids(std::span<const HistogramGrid> grids);
  void send_trajectories_to(TrajectorySink sink) { context_.keep = std::move(sink); }
  void send_records_to(ChunkSink sink) { context_.record = std::move(sink); }

  // This many runners may compute at once. The others hold batches that are being written.
  [[nodiscard]] unsigned concurrency() const { return backend_->limits().concurrency; }
  [[nodiscard]] std::size_t runners() const { return runners_.size(); }
  [[nodiscard]] Runner& runner(std::size_t index = 0) { return *runners_[index]; }

  // For small tasks, on the calling thread: hands over each batch of these paths.
  void run_in_turn(Range paths, const std::function<void(BatchResult&)>& use);

 private:
  Resources resources_;  // first, since its pools must outlast all that comes from them
  Workload work_;
  std::string why_not_gpu_;
  std::unique_ptr<Backend> backend_;
  RunContext context_;
  std::uint64_t largest_batch_;
  std::vector<std::unique_ptr<Runner>> runners_;
};

}  // namespace manypaths
