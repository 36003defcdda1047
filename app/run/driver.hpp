// The leader's part of a run: hands out batches to the ranks, adds up what comes back, and saves
// checkpoints.
#pragma once

#include <deque>
#include <functional>

#include "core/events.hpp"
#include "run/batch_executor.hpp"
#include "store/checkpoint.hpp"

namespace manypaths {

struct Callbacks {
  PathSink store;
  ProgressCallback show_progress;
  std::function<void()> save{};  // the checkpoint; empty if there is no file
  double checkpoint_seconds = 0;
  Events::Listener alert = Events().alert;
  ChunkSink record = drop_chunk;
};

class Driver {
 public:
  // Starts a stage on every rank. The checkpoint must have its histogram grids, and is kept up to
  // date.
  Driver(Communicator& communicator, const Plan& plan, Engine& engine, Progress& progress,
         Callbacks callbacks);

  // Finishes every path before position `end`, which ends a leaf or the run. A request to stop or a
  // failure is thrown once the checkpoint is saved.
  void run_to(std::uint64_t end);

  // The methods' own parts of the checkpoint, which are saved with the next one.
  [[nodiscard]] Sections& sections() { return progress_.sections; }
  [[nodiscard]] const Progress& progress() const { return progress_; }

  // Tells the user at once, and not with the results.
  void alert(const std::string& line) const { callbacks_.alert(line); }

  [[nodiscard]] const Totals& totals() const { return progress_.totals; }

 private:
  void start_stage();
  void list_work(Range wanted);
  void hand_out();
  std::optional<BatchState> next_batch(const RankCapacity& rank);
  void take_envelope();
  void take_report(int from, Report report);
  void keep_schedule();
  void ask_all(SnapshotRequest request);
  void halt();
  void save();
  bool try_to_save();

  Communicator& communicator_;
  const Plan& plan_;
  Progress& progress_;
  std::stop_token stop_;
  Callbacks callbacks_;
  BatchExecutor executor_;
  std::vector<RankCapacity> ranks_;  // `batches` counts those that each can still take
  std::uint64_t slots_ = 0;          // their sum when all are idle
  std::uint64_t busy_ = 0;
  std::vector<StratumSpan> spans_;
  std::deque<Range> saved_;  // the checkpoint's batch states that wait for a rank
  std::deque<Range> fresh_;
  std::uint64_t fresh_paths_ = 0;

  ProgressReport shown_{};
  double settled_elsewhere_ = 0;
  double earlier_seconds_ = 0;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  Stopwatch since_saved_;
  bool has_requested_ = false;
  bool has_news_ = false;
};

}  // namespace manypaths
