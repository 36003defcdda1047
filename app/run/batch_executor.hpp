// Computes one rank's batches, each on a thread of the pool and one of the engine's runners. While
// some threads compute, another hands its paths to the sink. All report to the leader, which is
// rank 0.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>

#include "run/communicator.hpp"
#include "run/engine.hpp"
#include "store/path_data.hpp"

namespace manypaths {

class BatchExecutor {
 public:
  BatchExecutor(Communicator& communicator, const Plan& plan, Engine& engine, PathSink sink);
  BatchExecutor(const BatchExecutor&) = delete;
  BatchExecutor& operator=(const BatchExecutor&) = delete;
  ~BatchExecutor();

  [[nodiscard]] RankCapacity capacity() const;

  // Each batch ends in one report that is not Kind::under_way, or else in a failure.
  void assign(BatchState batch);
  void ask(SnapshotRequest request);

  // Sends a chunk of records from a rank that does not lead. The call waits until the leader has
  // acknowledged the previous chunk.
  void send_to_leader(const ChunkHeader& header, std::span<const std::uint64_t> rows);
  void take_receipt();

  [[nodiscard]] std::uint64_t settled_steps() const { return control_.settled_steps; }

 private:
  void work(Runner& runner);
  std::optional<BatchState> take_turn();
  void end_turn();
  std::optional<Report> run_batch(Runner& runner, BatchState batch);
  Report finish_batch(Runner& runner, Range paths);
  std::pair<std::uint64_t, SnapshotRequest> last_request();

  Communicator& communicator_;
  const Plan& plan_;
  Engine& engine_;
  PathSink sink_;
  Control control_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<BatchState> waiting_;
  unsigned free_turns_;
  std::uint64_t requests_ = 0;
  SnapshotRequest request_;
  bool awaits_receipt_ = false;

  // One for each runner. They are last, so that they end before the rest goes.
  std::list<ThreadPool::Task> tasks_;
};

// Computes the batches that the leader sends, until it dismisses this rank.
[[noreturn]] void serve(Communicator& communicator, Plan plan, const Resources& resources);

// A run's identity together with the shard's number, which ranks must share too.
Identity rank_identity(const Results& results);

}  // namespace manypaths
