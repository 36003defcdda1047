#include "run/batch_executor.hpp"

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "plan/planning.hpp"
#include "run/blank_results.hpp"
#include "store/checkpoint.hpp"

namespace manypaths {

BatchExecutor::BatchExecutor(Communicator& communicator, const Plan& plan, Engine& engine,
                             PathSink sink)
    : communicator_(communicator),
      plan_(plan),
      engine_(engine),
      sink_(std::move(sink)),
      free_turns_(engine.concurrency()) {
  engine.threads().reserve_threads(engine.runners());
  engine.send_trajectories_to(
      [this](const TrajectoryPiece& piece) { sink_({slice_of(plan_, piece)}); });
}

BatchExecutor::~BatchExecutor() {
  const std::scoped_lock lock(mutex_);
  control_.cancelled = true;
  changed_.notify_all();
}

RankCapacity BatchExecutor::capacity() const {
  return {engine_.backend().name(), engine_.runners(), engine_.batch_size(), engine_.capacity()};
}

// A runner's thread starts with a batch ready for it, which spares a short run one wait.
void BatchExecutor::assign(BatchState batch) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(batch));
  lock.unlock();
  changed_.notify_all();
  if (tasks_.size() < engine_.runners()) {
    tasks_.emplace_back(engine_.threads(),
                        [this, &runner = engine_.runner(tasks_.size())] { work(runner); });
  }
}

void BatchExecutor::ask(SnapshotRequest request) {
  const std::scoped_lock lock(mutex_);
  request_ = request;
  ++requests_;
}

void BatchExecutor::send_to_leader(const ChunkHeader& header, std::span<const std::uint64_t> rows) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return control_.cancelled || !awaits_receipt_; });
  if (control_.cancelled) {
    return;
  }
  awaits_receipt_ = true;
  lock.unlock();
  communicator_.send(
      0, RecordData{header, {reinterpret_cast<const char*>(rows.data()), rows.size_bytes()}});
}

void BatchExecutor::take_receipt() {
  const std::scoped_lock lock(mutex_);
  awaits_receipt_ = false;
  changed_.notify_all();
}

std::pair<std::uint64_t, SnapshotRequest> BatchExecutor::last_request() {
  const std::scoped_lock lock(mutex_);
  return {requests_, request_};
}

std::optional<BatchState> BatchExecutor::take_turn() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return control_.cancelled || (free_turns_ > 0 && !waiting_.empty()); });
  if (control_.cancelled) {
    return std::nullopt;
  }
  --free_turns_;
  BatchState batch = std::move(waiting_.front());
  waiting_.pop_front();
  return batch;
}

void BatchExecutor::end_turn() {
  const std::scoped_lock lock(mutex_);
  ++free_turns_;
  changed_.notify_all();
}

void BatchExecutor::work(Runner& runner) {
  try {
    while (std::optional<BatchState> batch = take_turn()) {
      const Range paths = batch->paths;
      std::optional<Report> report = run_batch(runner, std::move(*batch));
      end_turn();
      if (control_.cancelled) {
        return;
      }
      communicator_.send(0, report ? std::move(*report) : finish_batch(runner, paths));
    }
  } catch (const std::exception&) {
    communicator_.send(0, current_failure());
  }
}

Report BatchExecutor::finish_batch(Runner& runner, Range paths) {
  const Stopwatch writing;
  BatchResult result = runner.finish();
  if (const std::vector<DatasetSlice> slices = slices_of(plan_, result.block); !slices.empty()) {
    sink_(slices);
  }
  return {Report::Kind::finished,
          {paths, plan_.grid.last_step(), {}, std::move(result.totals)},
          engine_.batch_size(),
          writing.seconds()};
}

// Gives a report only if the batch was halted.
std::optional<Report> BatchExecutor::run_batch(Runner& runner, BatchState batch) {
  const Range paths = batch.paths;
  auto [answered, request] = last_request();
  if (request.halt) {
    return Report{Report::Kind::halted, {paths}};
  }
  const Stopwatch age;
  runner.begin(std::move(batch));
  for (runner.advance(control_); !runner.is_done() && !control_.cancelled;
       runner.advance(control_)) {
    const std::uint64_t earlier = answered;
    std::tie(answered, request) = last_request();
    const bool is_wanted = answered != earlier && age.seconds() >= request.least_seconds;
    if (request.halt) {
      return Report{Report::Kind::halted, is_wanted ? runner.copy_out() : BatchState{paths}};
    }
    if (is_wanted) {
      communicator_.send(0, Report{Report::Kind::under_way, runner.copy_out()});
    }
  }
  return std::nullopt;
}

Identity rank_identity(const Results& results) {
  Identity identity = identity_of(results);
  identity.push_back({"the shard", std::to_string(results.plan.sampling.shard)});
  identity.push_back({"the program's version", results.texts.at("program_version")});
  return identity;
}

void serve(Communicator& communicator, Plan plan, const Resources& resources) {
  communicator.send(0, Hello{rank_identity(blank_results(plan, &resources))});
  StageStart stage = communicator.expect<StageStart>().second;
  // The leader has done the work before the first path, and its sections hold the findings.
  Sections sections(stage.sections.begin(), stage.sections.end());
  Stage finished{resources, sections,
                 [](double /*done*/, double /*all*/, const auto& /*update*/) {}};
  Plan whole = run_stages(std::move(plan), finished);
  while (true) {
    whole.sampling.paths = stage.paths;
    whole.sampling.searching = stage.searching;
    plan = as_computed(whole);
    Engine engine(plan, resources, {stage.saved_batch, true});
    const std::vector<HistogramGrid> grids = std::move(stage.grids);
    engine.use_grids(grids);
    BatchExecutor executor(communicator, plan, engine,
                           [&](const std::vector<DatasetSlice>& slices) {
                             communicator.send(0, PathData{pack(slices)});
                           });
    engine.send_records_to(std::bind_front(&BatchExecutor::send_to_leader, &executor));
    communicator.send(0, executor.capacity());
    Message message = communicator.wait().message;
    for (; !std::holds_alternative<StageStart>(message); message = communicator.wait().message) {
      if (auto* batch = std::get_if<BatchState>(&message)) {
        executor.assign(std::move(*batch));
      } else if (std::holds_alternative<RecordReceipt>(message)) {
        executor.take_receipt();
      } else {
        executor.ask(std::get<SnapshotRequest>(message));
      }
    }
    stage = std::get<StageStart>(std::move(message));
  }
}

}  // namespace manypaths
