// Runs a few paths on the CPU, to learn something of a model before its run. Every trial goes
// through here, so each has the run's threads and its stop token, and a session repeats none whose
// answer cannot have changed.
#pragma once

#include <initializer_list>

#include "core/bytes.hpp"
#include "run/runner.hpp"

namespace manypaths {

// A longer run's trial is cut short, since longer steps would make another model of it.
inline constexpr std::uint64_t max_trial_steps = 16384;

struct SampledPath {
  int status;
  std::int64_t steps_taken;
  std::vector<double> values;  // one a column
};

struct PathSample {
  std::uint64_t first_path;
  std::vector<SampledPath> paths;
};

// The first scenario's paths, on any back end. The plan must store them.
PathSample sample_paths(const Plan& plan, const Resources& resources);

// The first difference in any bit between `part` and the same paths of `whole`; empty if there is
// none.
std::string first_difference(const PathSample& whole, const PathSample& part,
                             const std::vector<Column>& columns);

class Trial {
 public:
  // It keeps references to both.
  Trial(const Plan& plan, const Resources& resources) : plan_(plan), resources_(resources) {}

  [[nodiscard]] const Plan& plan() const { return plan_; }
  void throw_if_stopped() const { manypaths::throw_if_stopped(resources_.stop); }

  // The CPU, as far as the run may use it; and the calling thread alone. The run's stop request
  // reaches both.
  [[nodiscard]] Resources all_threads() const;
  [[nodiscard]] Resources one_thread() const;

  // A small plan of the first scenarios. They start from the model's init, on the noise of seed 0.
  [[nodiscard]] Plan from_init(std::size_t scenarios, std::uint64_t paths,
                               std::uint64_t steps) const;

  // The paths of each scenario that take about this many steps in all: a tile's worth at least.
  [[nodiscard]] std::uint64_t paths_within(std::uint64_t path_steps, std::uint64_t most) const;

  // These run a small plan on the calling thread. The first hands over each batch.
  void run(const Plan& small, const std::function<void(BatchResult&)>& use) const;
  [[nodiscard]] PathSample sample(const Plan& small) const {
    return sample_paths(small, one_thread());
  }

  // Calls work(i) for each i below the count, on the run's threads.
  void share(std::size_t count, const std::function<void(std::size_t)>& work) const;

  // Calls `work` on those threads for ranges that cover all scenarios. Each range is short enough
  // for a few sets of this many paths a scenario to fit in memory.
  void share_scenarios(std::uint64_t paths, const std::function<void(Range)>& work) const;

  // Calls `find`, unless the session has had this question of a plan with the same model, inputs,
  // steps and columns. The question must hold all else that the answer depends on.
  template <class Find>
  auto recall(const std::string& question, const Find& find) const {
    return resources_.pools ? resources_.pools->trial_answers.recall(key_of(question), find)
                            : find();
  }

  // For the question of a trial that takes the run's own noise and paths, as pilot_of does.
  [[nodiscard]] std::string noise_and_paths() const;

 private:
  [[nodiscard]] std::string key_of(const std::string& question) const;

  const Plan& plan_;
  const Resources& resources_;
};

// A hash of a few short paths. It can tell apart two builds of one source whose headers differ.
// Empty for a model that is exempt from the same-bits guarantee.
std::string model_check(const Trial& trial);

}  // namespace manypaths
