#include "run/driver.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <deque>
#include <future>

#include "core/numbers.hpp"

namespace manypaths {
namespace {

using Clock = std::chrono::steady_clock;

struct Subtree {
  BatchResult result;
  std::uint64_t leaves;
};

// Keeps the engine busy with paths [first, end), and hands over the batches in order.
class Pipeline {
 public:
  Pipeline(const Simulation& simulation, Engine& engine, std::uint64_t first, std::uint64_t end)
      : engine_(engine),
        leaf_(paths_per_leaf(simulation.replicates)),
        next_path_(first),
        end_(end),
        ends_run_(end == simulation.paths) {
    control_.settled_steps = first * simulation.steps * simulation.scenarios.rows;
    while (next_path_ < end_ &&
           in_flight_.size() < std::min<std::size_t>(engine.concurrency(), engine.slots())) {
      start_next();
    }
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { control_.cancelled = true; }

  // The result's memory lasts until the next call.
  Subtree next(const ProgressCallback& show_progress) {
    if (in_flight_.empty()) {
      start_next();
    }
    while (Clock::now() >= next_report_ ||
           in_flight_.front().wait_until(next_report_) == std::future_status::timeout) {
      show_progress(static_cast<double>(control_.settled_steps));
      next_report_ = Clock::now() + report_interval;
    }
    Subtree subtree = in_flight_.front().get();
    in_flight_.pop_front();
    if (next_path_ < end_ && in_flight_.size() + 1 < engine_.slots()) {
      start_next();
    }
    return subtree;
  }

 private:
  static constexpr std::chrono::milliseconds report_interval{100};

  // The largest subtree that starts here. Only the run's last one may be short.
  void start_next() {
    const std::uint64_t left = divide_up(end_ - next_path_, leaf_);
    const std::uint64_t most = (next_path_ / leaf_) | (engine_.batch_size() / leaf_);
    const std::uint64_t leaves = std::min(std::uint64_t{1} << std::countr_zero(most),
                                          ends_run_ ? std::bit_ceil(left) : std::bit_floor(left));
    const Batch batch{next_path_, std::min(leaves * leaf_, end_ - next_path_)};
    in_flight_.push_back(
        std::async(std::launch::async, [this, batch, leaves, slot = started_++ % engine_.slots()] {
          return Subtree{engine_.run(slot, batch, control_), leaves};
        }));
    next_path_ += batch.count;
  }

  Engine& engine_;
  std::uint64_t leaf_;
  std::uint64_t next_path_;
  std::uint64_t end_;
  bool ends_run_;
  std::uint64_t started_ = 0;
  Clock::time_point next_report_ = Clock::now() + report_interval;
  Control control_;
  std::deque<std::future<Subtree>> in_flight_;  // last, so that it waits before the rest goes
};

void name_failures(const PathBlock& block, std::size_t scenarios, std::vector<FailedPath>& named) {
  for (std::uint64_t i = 0; i < block.count && named.size() < named_failures; ++i) {
    for (std::size_t scenario = 0; scenario < scenarios && named.size() < named_failures;
         ++scenario) {
      if (const std::uint64_t entry = scenario * block.scenario_stride + i;
          block.status[entry] == MP_FAILED) {
        named.push_back(
            {block.first + i, scenario, static_cast<std::uint64_t>(block.steps_taken[entry])});
      }
    }
  }
}

template <class Item>
void add_each(std::vector<Item>& totals, const std::vector<Item>& more) {
  totals.resize(more.size());
  for (std::size_t i = 0; i < more.size(); ++i) {
    totals[i] += more[i];
  }
}

}  // namespace

void run_paths(const Simulation& simulation, Engine& engine, std::uint64_t paths, ResultFile* file,
               const ProgressCallback& show_progress, Totals& totals) {
  const Clock::time_point start = Clock::now();
  const double earlier_seconds = totals.simulate_seconds;
  Pipeline pipeline(simulation, engine, totals.paths, paths);
  while (totals.paths < paths) {
    auto [result, leaves] = pipeline.next(show_progress);
    totals.simulate_seconds =
        earlier_seconds + std::chrono::duration<double>(Clock::now() - start).count();
    totals.paths += result.paths.count;
    totals.moments.add(std::move(result.moments), leaves);
    add_each(totals.tallies, result.tallies);
    add_each(totals.running, result.running);
    if (std::ranges::any_of(result.tallies, &Tally::failed)) {
      name_failures(result.paths, simulation.scenarios.rows, totals.first_failures);
    }
    if (file != nullptr) {
      file->append(result.paths);
    }
  }
}

}  // namespace manypaths
