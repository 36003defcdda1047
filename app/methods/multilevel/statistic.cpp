// The means of a multilevel run, with their bias and the levels behind them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <manypaths/math.hpp>
#include <numeric>

#include "core/text.hpp"
#include "methods/multilevel/method.hpp"
#include "methods/multilevel/step_levels.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

void store_levels(const StepLevels& levels, const Place& place, Results& results) {
  Moments values;
  double units = mp::infinity;
  for (std::size_t i = 0; i < levels.all().size(); ++i) {
    const StepLevel& level = levels.all()[i];
    const Place own{place[0], place[1], i};
    const Summary summary = summarise(level.values, level.values);
    store_estimate(results, "level", own, level.correction);
    results.set("level_variance", own, level.variance());
    results.set("level_count", own, level.count);
    results.set("level_value_mean", own, summary.mean);
    results.set("level_value_variance", own, summary.variance);
    results.set("final_variance", place, summary.variance);
    values = merge(values, level.values);
    units = std::min(units, level.correction.units);
  }
  store_estimate(results, "final", place,
                 {levels.mean(), levels.std_error(), units, levels.all()[0].correction.hits});
  const Summary range = summarise(values, values);
  const double bias = levels.bias().with_noise();
  const double total_error = mp::hypot(bias, levels.std_error());
  for (const auto& [array, value] : {std::pair("final_min", range.min),
                                     {"final_max", range.max},
                                     {"final_count", static_cast<double>(values.count)},
                                     {"final_nonzero", static_cast<double>(values.nonzero)},
                                     {"final_bias", bias},
                                     {"final_total_error", total_error}}) {
    results.set(array, place, value);
  }
  if (results.has("final_margin") && std::isfinite(total_error)) {
    results.set("final_margin", place, margin_95(total_error, units));
  }
}

bool is_unstable(const Results& results, const Place& place) {
  const std::span<const double> variances = results.part("level_value_variance", place);
  const std::span<const double> counts = results.part("level_count", place);
  for (std::size_t level = 0; level < variances.size(); ++level) {
    if (counts[level] > 2 && blows_up(variances[level], variances.back())) {
      return true;
    }
  }
  return false;
}

TextTable level_table(const Results& results, const Place& place) {
  TextTable table{
      "Levels of " + results.output(place[1]) +
          (results.scenarios() > 1 ? ", " + results.scenario_name(place[0]) : ""),
      "rrrrrr",
      {{"level", "steps", "paths", "correction", "its variance", "variance of the value"}}};
  for (std::size_t level = 0; level < results.plan.methods.get<Multilevel>().used_levels; ++level) {
    const Place own{place[0], place[1], level};
    table.rows.push_back({std::to_string(level), with_commas(results.plan.grid.steps << level),
                          with_commas(static_cast<std::uint64_t>(results.at("level_count", own))),
                          with_error(results, "level", own),
                          fmt::format("{:.4g}", results.at("level_variance", own)),
                          fmt::format("{:.4g}", results.at("level_value_variance", own))});
  }
  return table;
}

class LevelStatistic : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return plan.methods.get<Multilevel>().is_used();
  }
  [[nodiscard]] bool needs_plain_sample() const override { return false; }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    const std::size_t levels = plan.sampling.stratum ? 1 : max_step_levels;
    return {Sums::Site::run, levels * plan.scenarios() * plan.outputs.columns.size() * 2, true};
  }

  // Only the plan of one level is asked.
  [[nodiscard]] std::vector<Series> series(const BatchValues& batch,
                                           SumSite /*site*/) const override {
    const Plan& plan = batch.plan;
    std::vector<Series> all;
    for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
      for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
        const Series value{.a = batch.at(plan.coupled.size(), scenario, column)};
        const Series difference{
            .a = value.a, .b = batch.at(0, scenario, column), .kind = Series::Kind::difference};
        all.insert(all.end(), {plan.coupled.empty() ? value : difference, value});
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    Schema schema = means_statistic()->schema(plan);
    Axis& levels = schema.axes["step_level"] = {
        std::max<std::size_t>(1, plan.methods.get<Multilevel>().used_levels)};
    for (std::size_t level = 0; level < levels.length; ++level) {
      levels.values.push_back(static_cast<double>(level));
    }
    const std::vector<std::string> axes = by_output({"step_level"});
    const auto add = [&](const char* name, const char* description, const std::string& key) {
      schema.arrays.push_back({.name = name,
                               .axes = axes,
                               .description = description,
                               .is_count = key == "paths",
                               .scenario_key = "outputs/*/levels/" + key});
    };
    schema.arrays.insert(
        schema.arrays.end(),
        {{"final_bias", by_output(), "estimated size of the bias that the finest step leaves",
          false, "bias", true},
         {"final_total_error", by_output(),
          "root of the sum of the squares of that and the standard error", false, "total_error",
          true},
         {.name = "final_margin",
          .axes = by_output(),
          .description = "half the width of the 95% interval, from the total error",
          .is_optional = true},
         {"step_level",
          {"step_level"},
          "a level's paths take 2 to this power times the run's steps"}});
    add("level_count", "paths behind each level", "paths");
    add("level_mean", "mean at the level's step less that at twice the step; at level 0, the mean",
        "mean");
    add("level_std_error", "its standard error", "std_error");
    add("level_variance", "the square of that, times the paths", "variance");
    add("level_value_mean", "mean of the level's paths at its own step", "value_mean");
    add("level_value_variance", "their variance", "value_variance");
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      store_levels(
          StepLevels(results.plan, estimates, results.plan.methods.get<Multilevel>().used_levels,
                     place[0], place[1]),
          place, results);
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    if (results.plan.sampling.has_missed_goal) {
      warnings.warn(
          "tolerance_missed",
          fmt::format("the total error was not reached, with {} at up to {}",
                      counted(results.paths(), "path"),
                      counted(results.plan.grid.steps
                                  << (results.plan.methods.get<Multilevel>().used_levels - 1),
                              "step")));
    }
    warn("levels_unstable",
         "{} blows up on the coarse levels, whose steps are too long for the model; start from "
         "more --steps",
         [&](const Place& place) { return is_unstable(results, place); });
    warn("bias_not_falling",
         "the corrections of {} do not fall as the step is halved, so its total error is unknown; "
         "the model may have no limit at small steps, or need more --steps to start from",
         [&](const Place& place) { return std::isinf(results.at("final_bias", place)); });
    warn(codes::levels_uncoupled,
         "the levels of {} are not coupled, since the variance of their corrections does not fall; "
         "plain sampling at the finest step would cost less",
         [&](const Place& place) {
           return is_uncoupled(results.part("level_variance", place),
                               results.part("level_value_variance", place).back());
         });
    warn("half_step_failures",
         "some paths of {} failed at one of their two step sizes, and are left out",
         [&](const Place& place) {
           const std::span<const double> counts = results.part("level_count", place);
           return std::reduce(counts.begin(), counts.end()) + results.at("failed", {place[0]}) <
                  static_cast<double>(results.paths());
         });
    warn("few_hits",
         "few hits: the variance of {} rests on fewer than 30 paths; take a smaller --total-error",
         [&](const Place& place) {
           const Spread spread(results, place);
           return spread.has_few_hits() ||
                  (spread.min < spread.max && rests_on_few_paths(results, "final", place));
         });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const auto column = [&](const char* heading, const char* array) {
      return TextColumn{heading, [&results, array](const Place& place) {
                          return rounded(results.at(array, place),
                                         results.at("final_std_error", place), 2);
                        }};
    };
    return {column("mean", "final_mean"), column("std error", "final_std_error"),
            column("bias", "final_bias"), column("total error", "final_total_error")};
  }

  // Tabulates the levels of the first goal, in a few scenarios.
  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    const std::size_t column = results.plan.methods.leader().goals(results.plan)[0].column;
    std::vector<TextTable> all;
    for (const std::size_t scenario : spread_evenly(results.scenarios(), 3)) {
      all.push_back(level_table(results, {scenario, column}));
    }
    return all;
  }
};

}  // namespace

const Statistic* multilevel_statistic() {
  static const LevelStatistic statistic;
  return &statistic;
}

}  // namespace manypaths
