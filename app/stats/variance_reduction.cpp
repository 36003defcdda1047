// Control variates, and how much they, mirrored pairs and Sobol points have lowered the variance.
#include <fmt/format.h>
#include <bit>
#include <cmath>
#include "stats/estimates.hpp"
#include "stats/failures.hpp"
#include "stats/rounding.hpp"
#include "stats/skew_allowance.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

std::string format_gain(double gain) {
  if (std::isnan(gain)) {
    return "-";
  }
  if (gain > total_gain) {
    return "no spread";
  }
  return (gain < 100 ? rounded(gain, gain, 2)
                     : with_commas(std::llround(std::stod(fmt::format("{:.1e}", gain))))) +
         "x";
}

void warn_of_sobol_count(const Results& results, Diagnostics& warnings) {
  const Plan& plan = results.plan;
  const std::uint64_t least = std::uint64_t{sobol_replicates} * (plan.noise.mirror() != 0 ? 2 : 1);
  const std::uint64_t lower = std::max(least, std::bit_floor(plan.sampling.paths));
  if (plan.noise.generator == Generator::sobol && plan.sampling.paths != lower) {
    warnings.warn(
        "sobol_count",
        fmt::format(
            "Sobol's {} replicates are balanced only at a power of two of paths, such as {} or {}; "
            "with {} the mean is still unbiased, but can be less exact",
            sobol_replicates, with_commas(lower), with_commas(2 * lower),
            with_commas(plan.sampling.paths)));
  }
}

// Paths that share a row of parameters are not independent, so for them the error of plain sampling
// is not known.
void fill_gains(const Estimates& estimates, const Place& place, Results& results) {
  const std::size_t scenario = place[0];
  const std::size_t column = place[1];
  const Plan& plan = results.plan;
  const std::size_t series = estimates.final_series(scenario, column);
  const Estimate sampled = estimates.of_series(series);
  const Estimate controlled = estimates.of_output(scenario, column);
  const double plain_error =
      plan.sampling.replicates == 1 && plan.sampling.block_paths == 0
          ? estimates.summary(series).std_error * skew_allowance(estimates.moments(series))
      : plan.noise.mirror() != 0 ? mp::not_a_number()
                                 : sampled.std_error;
  const auto gain = [](double before, double after) {
    return before > 0 && after >= 0 ? before / after * (before / after) : mp::not_a_number();
  };
  store_estimate(results, "final", place, controlled);
  store_estimate(results, "final_plain", place, {estimates.summary(series).mean, plain_error, 0});
  if (results.has("final_sampling_gain")) {
    results.set("final_sampling_gain", place, gain(plain_error, sampled.std_error));
  }
  const std::vector<std::size_t> controls = plan.outputs.controls_of(column);
  for (std::size_t i = 0; i < controlled.coefficients.size(); ++i) {
    const double errors = estimates.control_error(plan.outputs.controls[controls[i]], scenario);
    results.set("final_control_gain", place, gain(sampled.std_error, controlled.std_error));
    results.set("control_coefficient", {scenario, controls[i]}, controlled.coefficients[i]);
    results.set("control_error", {scenario, controls[i]},
                mp::is_finite(errors) ? errors : mp::not_a_number());
  }
}

class VarianceReduction : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return plan.estimator_name() != "plain";
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario, contrasts_of(plan).size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all;
    for (const auto& [column, other] : contrasts_of(batch.plan)) {
      all.push_back({.a = batch.at(0, site.scenario, column),
                     .b = batch.at(0, site.scenario, other),
                     .kind = Series::Kind::difference});
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const std::string sampling = plan.noise.name();
    const auto of_controls = [&](ArraySchema array) {
      array.is_present = !plan.outputs.controls.empty();
      return array;
    };
    return {{{"final_plain_mean", by_output(), "mean of the paths, with no control", false,
              "plain/mean", true},
             {"final_plain_std_error", by_output(),
              "standard error that as many independent paths would have", false, "plain/std_error",
              true},
             {.name = "final_sampling_gain",
              .axes = by_output(),
              .description = "factor by which mirroring or Sobol lowered the mean's variance",
              .key = "gains/" + sampling,
              .is_present = !sampling.empty()},
             of_controls({"final_control_gain", by_output(), "further factor from the controls"}),
             of_controls({"control_coefficient",
                          {"scenario", "control"},
                          "slope of the output on this control"}),
             of_controls({"control_error",
                          {"scenario", "control"},
                          "the control's mean less its stated one, in standard errors"})},
            {{"control", {plan.outputs.controls.size(), control_texts(plan)}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) { fill_gains(estimates, place, results); });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    warn_of_sobol_count(results, warnings);
    const auto any_control = [&](const Place& place, const char* array, const auto& test) {
      return std::ranges::any_of(results.plan.outputs.controls_of(place[1]), [&](std::size_t i) {
        return test(results.at(array, {place[0], i}));
      });
    };
    const auto has_control_off = [&](const Place& place) {
      return any_control(place, "control_error",
                         [](double errors) { return std::abs(errors) > max_control_errors; });
    };
    warn("control_mean_off",
         "a control of {} is more than 5 standard errors from its stated mean, and was left out; "
         "check that mean",
         has_control_off);
    warn("control_unused", "a control of {} is constant, or repeats the others, and was left out",
         [&](const Place& place) {
           return results.at("final_variance", place) > 0 && !has_control_off(place) &&
                  any_control(place, "control_coefficient",
                              [](double slope) { return slope == 0; });
         });
    warn("control_scale",
         "a control of {} differs from it in spread by over 10^8 times, which costs accuracy; "
         "rescale one",
         [&](const Place& place) {
           const Plan& plan = results.plan;
           return std::ranges::any_of(plan.outputs.controls_of(place[1]), [&](std::size_t i) {
             const double ratio =
                 results.at("final_variance", place) /
                 results.at("final_variance", {place[0], plan.outputs.controls[i].control});
             return std::isnormal(ratio) && std::max(ratio, 1 / ratio) > 1e16;
           });
         });
    warn("no_spread",
         "the estimator leaves no spread in {}; unless that is an identity, rare paths are missed "
         "and the error bar is too small",
         [&](const Place& place) {
           const Spread f(results, place);
           const double error = results.at("final_std_error", place);
           return error * error * total_gain * f.count < f.variance;
         });
    if (total_of(results, "failed") > 0 && !results.plan.outputs.controls.empty()) {
      warnings.warn(
          "failures_bias",
          "a control's stated mean need not hold among the paths that did not fail; if not, the "
          "result is wrong");
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> arrays,
                                            const Place& place) const override {
    std::vector<Figure> found = Statistic::figures(results, arrays, place);
    if (place.size() == 2) {
      for (const std::size_t i : results.plan.outputs.controls_of(place[1])) {
        found.push_back({{"gains", "control"}, "", results.at("final_control_gain", place)});
        found.push_back(
            {{"control_coefficients", results.output(results.plan.outputs.controls[i].control)},
             "",
             results.at("control_coefficient", {place[0], i})});
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::string title = "How many times lower the variance is than with plain sampling";
    std::vector<TextColumn> columns{
        {"plain sampling",
         [&](const Place& place) { return with_error(results, "final_plain", place); }, title}};
    const auto add = [&](const char* array, const std::string& heading) {
      if (results.has(array)) {
        columns.push_back({heading,
                           [&results, array](const Place& place) {
                             return format_gain(results.at(array, place));
                           },
                           title});
      }
    };
    add("final_sampling_gain", results.plan.noise.name());
    add("final_control_gain", "control");
    return columns;
  }
};

}  // namespace

const Statistic* variance_reduction_statistic() {
  static const VarianceReduction statistic;
  return &statistic;
}

}  // namespace manypaths
