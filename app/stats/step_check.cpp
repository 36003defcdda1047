// The step's bias, from the difference between each path and the same path at half the step.
#include <fmt/format.h>
#include <cmath>
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// With an error of first order in dt, the bias is twice the difference.
bool bias_exceeds_noise(const Results& results, const Place& place) {
  const double difference = std::abs(results.at("step_difference_mean", place));
  const double rounding = 1e-11 * std::abs(results.at("final_mean", place));
  return !results.plan.notes.has(codes::step_check_invalid) &&
         difference > 3 * results.at("step_difference_std_error", place) + rounding &&
         2 * difference > results.at("final_std_error", place);
}

class StepCheck : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override { return plan.outputs.check_step; }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario, plan.outputs.columns.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all;
    all.reserve(batch.plan.outputs.columns.size());
    for (std::size_t column = 0; column < batch.plan.outputs.columns.size(); ++column) {
      all.push_back({.a = batch.at(0, site.scenario, column),
                     .b = batch.at(batch.plan.coupled.size(), site.scenario, column),
                     .kind = Series::Kind::difference});
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override {
    return {
        {{"step_difference_mean", by_output(), "mean at this step size less the mean at half of it",
          false, "step_difference/mean", true},
         {"step_difference_std_error", by_output(), "its paired standard error", false,
          "step_difference/std_error", true},
         {"step_difference_units", by_output(), "independent sample units behind it", true},
         {"step_difference_count", by_output(), "paths behind it", true}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      estimates.store(results, "step_difference", place,
                      estimates.layout().index(*this, place[0], place[1]));
      if (results.plan.notes.has(codes::peak_unresolved)) {
        results.set("step_difference_mean", place, mp::not_a_number());
        results.set("step_difference_std_error", place, mp::not_a_number());
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    warn("half_step_failures",
         "some paths of {} failed at half the step, and are left out of the check",
         [&](const Place& place) {
           return results.at("step_difference_count", place) < results.at("final_count", place);
         });
    warn_that_failures_bias(results, warnings);
    warn("step_bias", "the step size biases {} by more than the standard error; take more steps",
         [&](const Place& place) { return bias_exceeds_noise(results, place); });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::string title =
        results.plan.grid.calendar.step_sizes().size() > 1
            ? "The mean less the mean with every step halved, on the same Brownian paths"
            : fmt::format(
                  "The mean at dt = {:.6g} less the mean at dt / 2, on the same Brownian paths",
                  results.plan.grid.dt);
    const auto verdict = [&](const Place& place) {
      return results.plan.notes.has(codes::step_check_invalid) ||
                     std::isnan(results.at("step_difference_std_error", place))
                 ? "unknown"
             : bias_exceeds_noise(results, place) ? "yes"
                                                  : "not seen";
    };
    return {
        {"difference",
         [&](const Place& place) { return with_error(results, "step_difference", place); }, title},
        {"bias beyond the std error", verdict, title}};
  }
};

}  // namespace

const Statistic* step_check_statistic() {
  static const StepCheck statistic;
  return &statistic;
}

}  // namespace manypaths
