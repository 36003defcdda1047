// --tolerance: runs until each chosen output has reached its standard error.
#include <bit>
#include <cmath>

#include "core/text.hpp"
#include "plan/codecs.hpp"
#include "plan/goals.hpp"
#include "run/driver.hpp"
#include "stats/estimates.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// An output that has not varied, before or after its estimator, or has had few hits, has not
// converged.
bool is_met(const Plan& plan, std::span<const Goal> goals, const Estimates& estimates) {
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    for (const Goal& goal : goals) {
      const Moments& moments = estimates.moments(estimates.final_series(scenario, goal.column));
      const Estimate estimate = estimates.of_output(scenario, goal.column);
      const double least_error = summarise(moments, moments).std_error / std::sqrt(total_gain);
      // Of an output that is mostly 0, the hits are simply its other values.
      const bool is_mostly_zero =
          2 * moments.nonzero < moments.count && estimate.coefficients.empty();
      if (!(estimate.std_error > least_error && moments.nonzero >= enough_values &&
            (is_mostly_zero || estimate.hits >= enough_values) &&
            estimate.std_error <= goal.for_mean(estimate.mean))) {
        return false;
      }
    }
  }
  return true;
}

// No count of paths lowers an error that they all share.
bool is_out_of_reach(const Plan& plan, std::span<const Goal> goals, const Estimates& estimates) {
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    for (const Goal& goal : goals) {
      const std::size_t series = estimates.final_series(scenario, goal.column);
      if (estimates.shared_error(series, goal.column) >
          goal.for_mean(estimates.summary(series).mean)) {
        return true;
      }
    }
  }
  return false;
}

class Tolerance : public Method {
 public:
  [[nodiscard]] bool is_used() const override { return !tolerances_.empty(); }
  void add_traits(RunTraits& traits) const override { traits.leader = "--tolerance"; }

  [[nodiscard]] std::vector<RunOption> options() const override {
    using namespace codec;
    using enum OptionTopic;
    using enum OptionRole;
    return {
        {"tolerance", "OUTPUT=SE",
         "run until this standard error, such as 0.01 or 0.1%; --paths is then the cap (default "
         "1e10)",
         statistics, extent, named_values(&Tolerance::tolerances_, goal_form), "tolerance"},
    };
  }

  void complete(RunSpec& spec) override {
    if (!is_used()) {
      return;
    }
    require_statistics(spec);
    if (spec.has("shard")) {
      refuse(
          "--tolerance needs the paths of all shards to know when to stop; give --paths, or use "
          "mpirun");
    }
    if (spec.has_path_parameters() || spec.has_initial_states()) {
      refuse(
          "--tolerance chooses the number of paths, which --path-params and --initial fix; drop "
          "one");
    }
    spec.default_paths = default_cap;
    spec.sampling.searching = true;
  }

  void extend(std::uint64_t /*paths*/, Plan& plan) override {
    if (!plan.sampling.has_missed_goal) {
      tolerances_.clear();
    }
  }

  [[nodiscard]] std::vector<Goal> goals(const Plan& plan) const override {
    return goals_of(plan, tolerances_, "--tolerance");
  }

  // Runs to the first of 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, ... leaves at which every scenario
  // meets every goal, or else to the plan's last path. A resumed search passes over the counts that
  // it has already left behind.
  bool drive(const Plan& plan, Driver& driver) const override {
    const Sampling& sampling = plan.sampling;
    if (!sampling.searching) {
      return Method::drive(plan, driver);
    }
    const std::vector<Goal> wanted = goals(plan);
    // Sobol points are at their best in powers of two.
    const std::uint64_t counts_per_doubling = plan.noise.generator == Generator::sobol ? 1 : 4;
    for (std::uint64_t leaves = 4, end = 0; end < sampling.paths;
         leaves += std::bit_floor(leaves) / counts_per_doubling) {
      end = std::min(sampling.paths, leaves * sampling.leaf());
      if (end >= driver.totals().end()) {
        driver.run_to(end);
        const Estimates estimates(plan, driver.totals());
        if (const bool is_done = is_met(plan, wanted, estimates);
            is_done || is_out_of_reach(plan, wanted, estimates)) {
          return is_done;
        }
      }
    }
    return false;
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    if (results.plan.sampling.has_missed_goal) {
      warnings.warn(
          "tolerance_missed",
          "the tolerance was not reached within " + counted(results.paths(), "path") +
              (results.plan.has_run_stages
                   ? "; the exercise rule has an error of its own, so take more --train-paths"
                   : ""));
    }
  }

  // A finished search is repeated by the count of paths that it found.
  void amend_command(const Plan& plan, std::vector<std::string>& words) const override {
    for (auto word = words.begin(); !plan.sampling.searching && word != words.end();) {
      word = *word == "--tolerance" ? words.erase(word, word + 2) : word + 1;
    }
  }

 private:
  std::vector<OptionValue> tolerances_;
};

}  // namespace

std::unique_ptr<Method> make_tolerance(const Method* original) {
  return new_or_copy<Tolerance>(original);
}

}  // namespace manypaths
