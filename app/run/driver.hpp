// The leader's part of a run: hands out batches to the ranks, adds up what comes back, and saves
// checkpoints.
#pragma once

#include <deque>
#include <functional>

#include "run/checkpoint.hpp"
#include "run/crew.hpp"

namespace manypaths {

// Called about ten times a second, in path-steps. `all` is 0 if the run's length is not known.
struct Progress {
  double at_start;
  double settled;
  double all;
};
using ProgressCallback = std::function<void(const Progress&)>;

struct Duties {
  PathSink store;
  ProgressCallback show_progress;
  std::function<void()> save{};  // the checkpoint; empty if there is no file
  double checkpoint_seconds = 0;
};

class Driver {
 public:
  // Briefs the ranks. The checkpoint must have its outlines, and is kept up to date.
  Driver(Team& team, const Simulation& simulation, Engine& engine, Checkpoint& checkpoint,
         Duties duties);

  // Finishes every path before position `end`, which ends a leaf or the run. An interrupt or a
  // failure is thrown once the checkpoint is saved.
  void run_to(std::uint64_t end);

  [[nodiscard]] const Totals& totals() const { return checkpoint_.totals; }

 private:
  void brief_ranks();
  void list_work(Range wanted);
  void hand_out();
  std::optional<Flight> next_flight(const Offer& rank);
  void take_letter();
  void take_report(int from, Report report);
  void keep_schedule();
  void ask_all(Survey survey);
  void halt();
  void save();
  bool try_to_save();

  Team& team_;
  const Simulation& simulation_;
  Checkpoint& checkpoint_;
  Duties duties_;
  Crew crew_;
  std::vector<Offer> ranks_;  // `batches` counts those that each can still take
  std::uint64_t seats_ = 0;   // their sum when all are idle
  std::uint64_t busy_ = 0;
  std::deque<Range> saved_;  // the checkpoint's flights that wait for a rank
  std::deque<Range> fresh_;
  std::uint64_t fresh_paths_ = 0;

  Progress progress_{};
  double settled_elsewhere_ = 0;
  double earlier_seconds_ = 0;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  Stopwatch since_saved_;
  bool has_surveyed_ = false;
  bool has_news_ = false;
};

}  // namespace manypaths
