// Runs until each chosen output has reached its standard error.

#include <bit>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "design/goals.hpp"
#include "methods/method.hpp"
#include "stats/doubts.hpp"
#include "stats/estimates.hpp"
#include "stats/rule_error.hpp"

namespace manypaths {
namespace {

class Tolerance : public Method {
 public:
  explicit Tolerance(const Design& design)
      : design_(design), goals_(goals_of(design, design.tolerances, "--tolerance")) {}

  // Runs to the first of 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, ... leaves at which every scenario
  // meets every goal, or else to the design's last path. Returns whether they were met.
  bool run(Driver& driver) const override;

 private:
  [[nodiscard]] bool is_met(const Estimates& estimates) const;
  [[nodiscard]] bool is_out_of_reach(const Estimates& estimates) const;

  const Design& design_;
  std::vector<Goal> goals_;
};

// An output that has not varied, before or after its estimator, or has had few hits, has not
// converged.
bool Tolerance::is_met(const Estimates& estimates) const {
  for (std::size_t scenario = 0; scenario < design_.scenarios.rows; ++scenario) {
    for (const Goal& goal : goals_) {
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

// No count of pricing paths lowers the error of an exercise rule.
bool Tolerance::is_out_of_reach(const Estimates& estimates) const {
  for (std::size_t scenario = 0; scenario < design_.scenarios.rows; ++scenario) {
    for (const Goal& goal : goals_) {
      const Summary found = estimates.summary(estimates.final_series(scenario, goal.column));
      if (rule_error(design_, goal.column, found.variance) > goal.for_mean(found.mean)) {
        return true;
      }
    }
  }
  return false;
}

// A resumed search passes over the counts that it has already left behind.
bool Tolerance::run(Driver& driver) const {
  // Sobol points are at their best in powers of two.
  const std::uint64_t counts_per_doubling = design_.generator == Generator::sobol ? 1 : 4;
  for (std::uint64_t leaves = 4, end = 0; end < design_.paths;
       leaves += std::bit_floor(leaves) / counts_per_doubling) {
    end = std::min(design_.paths, leaves * design_.leaf());
    if (end >= driver.totals().end()) {
      driver.run_to(end);
      const Estimates estimates(design_, driver.totals());
      if (is_met(estimates)) {
        return true;
      }
      if (is_out_of_reach(estimates)) {
        return false;
      }
    }
  }
  return false;
}

}  // namespace

std::unique_ptr<Method> tolerance_method(const Design& design) {
  return design.searching ? std::make_unique<Tolerance>(design) : nullptr;
}

}  // namespace manypaths
