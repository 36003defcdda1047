#include "run/driver.hpp"

#include <algorithm>
#include <chrono>
#include <deque>
#include <future>

#include "core/numbers.hpp"
#include "stats/reduce.hpp"

namespace manypaths {
namespace {

using Clock = std::chrono::steady_clock;

// Keeps the back end busy, and hands over the batches in order.
class Pipeline {
 public:
  Pipeline(const Simulation& simulation, Backend& backend)
      : backend_(backend),
        paths_(simulation.paths),
        path_steps_(static_cast<double>(simulation.paths * simulation.steps)),
        batches_(divide_up(paths_, backend.batch_size())) {
    while (started_ < std::min<std::uint64_t>(batches_, backend.concurrency())) {
      start_next();
    }
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { control_.cancelled = true; }

  [[nodiscard]] std::uint64_t batches() const { return batches_; }

  [[nodiscard]] Batch batch(std::uint64_t index) const {
    const std::uint64_t first = index * backend_.batch_size();
    return {first, std::min(backend_.batch_size(), paths_ - first)};
  }

  // The result's memory lasts until the next call.
  BatchResult next(const ProgressCallback& show_progress) {
    while (Clock::now() >= next_report_ ||
           in_flight_.front().wait_until(next_report_) == std::future_status::timeout) {
      show_progress(static_cast<double>(control_.settled_steps) / path_steps_);
      next_report_ = Clock::now() + report_interval;
    }
    BatchResult result = in_flight_.front().get();
    in_flight_.pop_front();
    if (started_ < batches_) {
      start_next();
    }
    return result;
  }

 private:
  static constexpr std::chrono::milliseconds report_interval{100};

  void start_next() {
    const auto slot = static_cast<unsigned>(started_ % (backend_.concurrency() + 1));
    in_flight_.push_back(std::async(std::launch::async, [this, slot, work = batch(started_)] {
      return backend_.run(slot, work, control_);
    }));
    ++started_;
  }

  Backend& backend_;
  std::uint64_t paths_;
  double path_steps_;
  std::uint64_t batches_;
  std::uint64_t started_ = 0;
  Clock::time_point next_report_ = Clock::now() + report_interval;
  Control control_;
  std::deque<std::future<BatchResult>> in_flight_;  // last, so that it waits before the rest goes
};

void name_failures(const BatchResult& result, Batch batch, std::uint64_t first_path,
                   std::vector<FailedPath>& named) {
  for (std::uint64_t i = 0; i < batch.count && named.size() < named_failures; ++i) {
    if (result.status[i] == MP_FAILED) {
      named.push_back(
          {first_path + batch.first + i, static_cast<std::uint64_t>(result.steps_taken[i])});
    }
  }
}

}  // namespace

Outcome run_simulation(const Simulation& simulation, Backend& backend, ResultFile* file,
                       const ProgressCallback& show_progress) {
  const Clock::time_point start = Clock::now();
  Outcome outcome;
  std::vector<TreeMerger> trees(simulation.reduces ? simulation.columns.size() : 0);
  Pipeline pipeline(simulation, backend);
  for (std::uint64_t index = 0; index < pipeline.batches(); ++index) {
    const Batch batch = pipeline.batch(index);
    const BatchResult result = pipeline.next(show_progress);
    outcome.simulate_seconds = std::chrono::duration<double>(Clock::now() - start).count();
    outcome.tally += result.tally;
    for (std::size_t column = 0; column < trees.size(); ++column) {
      trees[column].add(result.moments[column]);
    }
    if (result.tally.failed > 0) {
      name_failures(result, batch, simulation.first_path, outcome.first_failures);
    }
    if (file != nullptr) {
      file->append({batch.count, result.columns, result.status, result.steps_taken});
    }
  }
  for (const TreeMerger& tree : trees) {
    outcome.moments.push_back(tree.root());
    outcome.summaries.push_back(summarise(outcome.moments.back()));
  }
  if (file != nullptr) {
    file->finish(outcome.tally, outcome.summaries);
  }
  return outcome;
}

}  // namespace manypaths
