#include "run/driver.hpp"

#include <algorithm>
#include <bit>

#include "core/bytes.hpp"

namespace manypaths {
namespace {

// mpirun follows its SIGTERM with a SIGKILL after one second.
constexpr double halting_seconds = 0.55;

}  // namespace

Driver::Driver(Communicator& communicator, const Plan& plan, Engine& engine, Progress& progress,
               Callbacks callbacks)
    : communicator_(communicator),
      plan_(plan),
      progress_(progress),
      stop_(engine.stop()),
      callbacks_(std::move(callbacks)),
      executor_(communicator, plan, engine, callbacks_.store),
      ranks_(communicator.size(), executor_.capacity()) {
  engine.use_grids(progress.grids);
  engine.send_records_to(callbacks_.record);
  start_stage();
  const auto scenarios = static_cast<double>(plan.scenarios());
  const double path_steps = scenarios * static_cast<double>(plan.grid.steps);
  shown_.at_start = path_steps * static_cast<double>(totals().paths());
  for (const BatchState& batch : progress.in_flight) {
    shown_.at_start +=
        scenarios * static_cast<double>(batch.paths.count * (batch.step - plan.grid.first_step));
  }
  shown_.all = plan.sampling.searching || !plan.methods.traits().has_known_length
                   ? 0
                   : path_steps * static_cast<double>(plan.sampling.window().count);
  earlier_seconds_ = progress.simulate_seconds;
  since_start_ = {};
}

void Driver::start_stage() {
  if (communicator_.size() > 1) {
    communicator_.send_to_others(
        StageStart{plan_.sampling.paths,
                   plan_.sampling.searching,
                   progress_.largest_in_flight(),
                   progress_.grids,
                   {progress_.sections.begin(), progress_.sections.end()}});
  }
  for (int others = 1; others < communicator_.size(); ++others) {
    const auto [rank, offered] = communicator_.expect<RankCapacity>();
    if (!plan_.exemption().empty() && offered.backend != ranks_[0].backend) {
      refuse("{} runs on {} and rank 0 on {}, which give other bits for {}; choose one --backend",
             communicator_.name_of(rank), offered.backend, ranks_[0].backend, plan_.exemption());
    }
    ranks_[rank] = offered;
  }
  std::uint64_t capacity = 0;
  for (const RankCapacity& rank : ranks_) {
    slots_ += rank.batches;
    capacity = std::max(capacity, rank.capacity);
  }
  // What no rank has the memory for starts again, in smaller batches.
  std::erase_if(progress_.in_flight,
                [&](const BatchState& batch) { return batch.paths.count > capacity; });
}

void Driver::run_to(std::uint64_t end) {
  // No batch reaches across the end of a span.
  std::uint64_t first = 0;
  spans_ = plan_.methods.leader().spans(progress_);
  for (const StratumSpan& span : spans_) {
    list_work(Range{first, span.end - first}.overlap({0, end}));
    first = span.end;
  }
  list_work(plan_.sampling.window().overlap({first, std::max(first, end) - first}));
  try {
    for (hand_out(); busy_ > 0 && !stop_.stop_requested(); hand_out()) {
      take_envelope();
      keep_schedule();
    }
    if (stop_.stop_requested() && callbacks_.save) {
      halt();
    }
    throw_if_stopped(stop_);
  } catch (const std::exception&) {
    try_to_save();
    throw;
  }
}

void Driver::list_work(Range wanted) {
  std::vector<Range> taken;
  for (const BatchState& batch : progress_.in_flight) {
    if (wanted.holds(batch.paths)) {
      saved_.push_back(batch.paths);
      taken.push_back(batch.paths);
    }
  }
  std::ranges::transform(totals().subtrees, std::back_inserter(taken), &Subtree::paths);
  for (const Range gap : gaps_between(taken, wanted)) {
    fresh_.push_back(gap);
    fresh_paths_ += gap.count;
  }
}

// In rounds, so that a few batches spread over all ranks.
void Driver::hand_out() {
  for (bool any = !stop_.stop_requested(); std::exchange(any, false);) {
    for (int rank = 0; rank < communicator_.size(); ++rank) {
      std::optional<BatchState> batch =
          ranks_[rank].batches > 0 ? next_batch(ranks_[rank]) : std::nullopt;
      if (!batch) {
        continue;
      }
      if (rank == 0) {
        executor_.assign(std::move(*batch));
      } else {
        communicator_.send(rank, std::move(*batch));
      }
      --ranks_[rank].batches;
      ++busy_;
      any = true;
    }
  }
}

// Among several ranks, batches shrink towards the end, so that all finish together.
std::optional<BatchState> Driver::next_batch(const RankCapacity& rank) {
  if (const auto saved =
          std::ranges::find_if(saved_, [&](Range paths) { return paths.count <= rank.capacity; });
      saved != saved_.end()) {
    BatchState batch = *std::ranges::find(progress_.in_flight, *saved, &BatchState::paths);
    saved_.erase(saved);
    batch.stratum = stratum_at(spans_, batch.paths.first);
    return batch;
  }
  if (fresh_.empty()) {
    return std::nullopt;
  }
  const std::uint64_t leaf = plan_.sampling.leaf();
  const std::uint64_t fair = communicator_.size() == 1
                                 ? rank.batch_size
                                 : std::max({fresh_paths_ / slots_, rank.batch_size / 8, leaf});
  const std::uint64_t size = std::min(rank.batch_size, leaf * std::bit_floor(fair / leaf));
  Range& gap = fresh_.front();
  const Range paths = gap.overlap({gap.first / size * size, size});
  fresh_paths_ -= paths.count;
  gap = {paths.end(), gap.count - paths.count};
  if (gap.count == 0) {
    fresh_.pop_front();
  }
  return BatchState{.paths = paths, .stratum = stratum_at(spans_, paths.first)};
}

void Driver::take_envelope() {
  if (std::optional<Envelope> envelope = communicator_.receive()) {
    if (const auto* data = std::get_if<PathData>(&envelope->message)) {
      callbacks_.store(unpack<std::vector<DatasetSlice>>(data->bytes));
    } else if (const auto* chunk = std::get_if<RecordData>(&envelope->message)) {
      callbacks_.record(chunk->header, {reinterpret_cast<const std::uint64_t*>(chunk->rows.data()),
                                        chunk->rows.size() / sizeof(std::uint64_t)});
      communicator_.send(envelope->from, RecordReceipt{});
    } else {
      take_report(envelope->from, std::get<Report>(std::move(envelope->message)));
    }
  }
}

void Driver::take_report(int from, Report report) {
  BatchState& batch = report.batch;
  if (report.kind != Report::Kind::under_way) {
    ++ranks_[from].batches;
    --busy_;
  }
  if (report.kind != Report::Kind::finished && batch.states.empty()) {
    return;
  }
  has_news_ = true;
  progress_.simulate_seconds =
      std::max(progress_.simulate_seconds,
               earlier_seconds_ + since_start_.seconds() - report.writing_seconds);
  std::erase_if(progress_.in_flight,
                [&](const BatchState& older) { return older.paths == batch.paths; });
  if (report.kind != Report::Kind::finished) {
    progress_.in_flight.push_back(std::move(batch));
    return;
  }
  ranks_[from].batch_size = report.batch_size;
  settled_elsewhere_ +=
      from == 0 ? 0 : static_cast<double>(batch.paths.count * plan_.scenarios() * plan_.grid.steps);
  progress_.totals.add(std::move(batch.so_far), plan_.sampling.leaf());
}

// A kill loses the time since the last save, the wait before it for the batches' states, and
// the batches that were too young to be worth saving: together, at most the interval.
void Driver::keep_schedule() {
  if (since_shown_.seconds() >= 0.1) {
    shown_.settled =
        shown_.at_start + settled_elsewhere_ + static_cast<double>(executor_.settled_steps());
    callbacks_.show_progress(shown_);
    since_shown_ = {};
  }
  const double tenth = std::min(1.0, callbacks_.checkpoint_seconds / 10);
  const double left = callbacks_.checkpoint_seconds - since_saved_.seconds();
  if (callbacks_.save && !has_requested_ && left <= 3 * tenth) {
    ask_all({tenth, false});
    has_requested_ = true;
  } else if (has_requested_ && left <= 2 * tenth) {
    since_saved_ = {};
    has_requested_ = false;
    save();
  }
}

void Driver::ask_all(SnapshotRequest request) {
  executor_.ask(request);
  communicator_.send_to_others(request);
}

void Driver::halt() {
  ask_all({std::min(0.2, callbacks_.checkpoint_seconds / 10), true});
  for (const Stopwatch waiting; busy_ > 0 && waiting.seconds() < halting_seconds;) {
    take_envelope();
  }
}

void Driver::save() {
  if (callbacks_.save && std::exchange(has_news_, false)) {
    callbacks_.save();
  }
}

// If this fails too, the last checkpoint stands, and the first cause is the one to report.
bool Driver::try_to_save() {
  try {
    save();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace manypaths
