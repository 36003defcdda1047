// Sizes jobs by the clock, so that none lasts long whatever a step costs. An interrupt and a
// checkpoint wait for a job's end, and a display's watchdog kills a long launch.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

namespace manypaths {

struct LaunchLimits {
  double job_seconds;
  double opening_path_steps;  // of a job, until one has been timed
  std::uint64_t full_paths;   // fewer take as long as this many
  std::uint64_t max_steps;
  // A larger batch is too large for a checkpoint, and must end before one could want it.
  std::uint64_t max_lasting_paths = std::numeric_limits<std::uint64_t>::max();
};

// Shared by the batches in flight. Paths count over all scenarios, and steps can be fractions.
class LaunchSizer {
 public:
  explicit LaunchSizer(const LaunchLimits& limits)
      : limits_(limits), path_steps_(limits.opening_path_steps) {}

  // The steps for a batch's first job.
  [[nodiscard]] double opening(std::uint64_t paths) const { return path_steps_ / load(paths); }

  // The steps for its next job, after one that was meant to take `wished`.
  [[nodiscard]] double adjusted(double wished, std::uint64_t taken, double seconds) const;

  // Sizes later batches by a job whose paths were all running.
  void learn(std::uint64_t paths, double steps) { path_steps_ = steps * load(paths); }

  // Sizes later batches by a batch whose paths had all ended after this many steps and seconds.
  void learn_all_ended(std::uint64_t paths, std::uint64_t steps, double seconds);

  // Sizes later batches by the time that all the jobs of one batch took.
  void learn_whole(std::uint64_t paths, double seconds) {
    brief_paths_ = static_cast<double>(paths) * limits_.job_seconds / seconds;
  }

  // Where a job from step `first` should end, at `last` or before.
  [[nodiscard]] std::uint64_t end_of_job(std::uint64_t first, std::uint64_t last,
                                         double steps) const;

  // Returns the most paths for which one step is short enough, or enough to fill the processor.
  [[nodiscard]] std::uint64_t max_paths() const;

  // Returns the most paths that a batch's first job would take through this many steps, or 0 if
  // they would not fill the processor.
  [[nodiscard]] std::uint64_t paths_in_one_job(std::uint64_t steps) const;

 private:
  [[nodiscard]] double load(std::uint64_t paths) const;

  LaunchLimits limits_;
  std::atomic<double> path_steps_;
  std::atomic<double> brief_paths_ = 0;  // that take as long as a job should, from start to end
};

}  // namespace manypaths
