// The probability that a score reaches its goal, and each level on the way, from splitting.
#include <fmt/format.h>

#include <numeric>

#include "core/text.hpp"
#include "methods/islands/estimates.hpp"
#include "methods/split/method.hpp"
#include "methods/split/selection.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

class SplitStatistic : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return plan.methods.get<Split>().is_used();
  }
  [[nodiscard]] bool needs_plain_sample() const override { return false; }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    if (!plan.methods.get<Split>().is_used()) {
      return {};
    }
    Schema schema =
        island_estimate_schema(plan, "probability", "chance that the score reaches the last level");
    const std::vector<std::string> by_level{"scenario", "score_level"};
    schema.arrays.insert(
        schema.arrays.end(),
        {{.name = "score_level",
          .axes = {"score_level"},
          .description = "levels of the score on the way",
          .scenario_key = "levels/level"},
         {.name = "level_probability_mean",
          .axes = by_level,
          .description = "chance that the score reaches each level",
          .scenario_key = "levels/probability"},
         {.name = "level_probability_std_error",
          .axes = by_level,
          .description = "its standard error",
          .scenario_key = "levels/std_error"},
         {"island_generations", {"scenario", "island"}, "times that an island was split", true},
         {"island_level", {"scenario", "island"}, "the level at which an island ended"}});
    schema.axes["score_level"] = {
        plan.methods.get<Split>().thresholds.size(), {}, plan.methods.get<Split>().thresholds};
    return schema;
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for (std::size_t scenario = 0; scenario < results.scenarios(); ++scenario) {
      std::vector<double> chances;
      for (std::size_t level = 0; level < results.length("score_level"); ++level) {
        chances = estimates.of_islands(scenario, split_record::probabilities + level);
        const IslandMean chance = skewed_mean_of_islands(chances);
        results.set("level_probability_mean", {scenario, level}, chance.mean);
        results.set("level_probability_std_error", {scenario, level}, chance.std_error);
      }
      store_island_estimate(results, "probability", scenario, chances,
                            skewed_mean_of_islands(chances));
      if (double& low = results.part("probability_ci95", {scenario})[0]; low < 0) {
        low = 0;
      }
      for (const auto& [array, place] : {std::pair("island_generations", split_record::generations),
                                         {"island_level", split_record::level}}) {
        std::ranges::copy(estimates.of_islands(scenario, place),
                          results.part(array, {scenario}).begin());
      }
    }
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const std::size_t islands = results.length("island");
    warn_of_scenarios(results, warnings, "population_died", [&](std::size_t scenario) {
      std::vector<double> levels;
      std::ranges::copy_if(results.part("island_level", {scenario}), std::back_inserter(levels),
                           [&](double level) {
                             return level < results.plan.methods.get<Split>().thresholds.back();
                           });
      return levels.empty()
                 ? ""
                 : fmt::format(
                       "the population of {} of {} died out, at scores of {:.4g} to {:.4g}, which "
                       "no path got above; they count as 0. Give the model a score that rises "
                       "steadily on the way to the event, or take more --paths",
                       levels.size(), counted(islands, "island"), std::ranges::min(levels),
                       std::ranges::max(levels));
    });
    warn_of_scenarios(results, warnings, codes::zero_estimate, [&](std::size_t scenario) {
      return results.at("probability_mean", {scenario}) > 0
                 ? ""
                 : "no path reached the level, so the probability of 0 is no estimate";
    });
    warn_of_scenarios(results, warnings, "islands_disagree", [&](std::size_t scenario) {
      const double effective = effective_islands(results.part("island_probability", {scenario}));
      return effective == 0 || effective > 0.5 * static_cast<double>(islands)
                 ? ""
                 : fmt::format(
                       "about {:.0f} of {} carry the probability, so it is likely too low, and its "
                       "error bar is wide, or there is none; improve the score, or take more "
                       "--paths",
                       effective, counted(islands, "island"));
    });
    warn_of_scenarios(results, warnings, "failed_particles", [&](std::size_t scenario) {
      const auto failed = static_cast<std::uint64_t>(results.at("failed", {scenario}));
      return failed == 0 ? ""
                         : counted(failed, "path") +
                               " failed or had a score of NaN, and count as rising no further; "
                               "'manypaths run' gives the reasons for failed paths";
    });
    warn_of_few_islands(results, warnings);
  }

  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    const std::vector<double>& levels = results.plan.methods.get<Split>().thresholds;
    std::vector all{
        island_estimate_table(results, "probability",
                              fmt::format("Probability that the score reaches {}", levels.back()))};
    if (results.scenarios() == 1 && levels.size() > 1) {
      all.push_back({"On the way", "rrr", {{"level", "probability", "std error"}}});
      for (const std::size_t level : spread_evenly(levels.size(), 40)) {
        all[1].rows.push_back(
            {fmt::format("{}", levels[level]),
             fmt::format("{:.4g}", results.at("level_probability_mean", {0, level})),
             fmt::format("{:.2g}", results.at("level_probability_std_error", {0, level}))});
      }
    }
    return all;
  }
};

}  // namespace

std::vector<const Statistic*> Split::statistics() const {
  static const SplitStatistic statistic;
  return {&statistic};
}

}  // namespace manypaths
