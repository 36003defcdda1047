// Each output's mean with its error bar, its variance and its range, at the end and over time.
#include <fmt/format.h>
#include <cmath>
#include "stats/empty_slots.hpp"
#include "stats/estimates.hpp"
#include "stats/missing_values.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

bool is_ruled_by_one_path(const Spread& f) {
  const double farthest = std::max(f.max - f.mean, f.mean - f.min);
  return f.count >= 1000 && !f.has_few_hits() && f.variance > 0 &&
         farthest * farthest >= dominant_share * f.variance * f.count;
}

bool leaves_the_range(const Spread& f) { return f.min < f.max && !std::isnormal(f.variance); }

class Means : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& /*plan*/) const override { return true; }

  [[nodiscard]] Sums sums(const Plan& /*plan*/) const override {
    return {Sums::Site::slot, 1, true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    return {{.a = batch.at(0, site.scenario, site.column)}};
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override {
    const std::vector<std::string> end = by_output();
    const std::vector<std::string> times = by_output({"time"});
    return {
        {{"final_mean", end, "mean by the run's estimator, over the paths that did not fail", false,
          "mean", true},
         {"final_std_error", end, "standard error of the mean", false, "std_error", true},
         {"final_variance", end, "sample variance of the paths", false, "variance", true},
         {"final_min", end, "smallest value", false, "min", true},
         {"final_max", end, "largest value", false, "max", true},
         {"final_count", end, "values in the statistics", true, "count", true},
         {"final_units", end, "independent sample units behind the standard error", true, "units"},
         {"final_nonzero", end, "values other than 0", true},
         effective_hits_schema("final", end),
         {"time_mean", times, "mean at each time; paths that have stopped keep their last values",
          false, "", true},
         {"time_std_error", times, "standard error of that mean", false, "", true},
         {"time_variance", times, "sample variance at each time", false, "", true},
         {"time_count", times, "finite values at each time", true, "", true},
         effective_hits_schema("time", times)}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      const std::size_t series = estimates.layout().values(slot);
      const Summary summary = estimates.summary(series);
      estimates.store(results, stage, place, series);
      results.set(stage + "_variance", place, summary.variance);
      if (stage == "final") {
        results.set("final_min", place, summary.min);
        results.set("final_max", place, summary.max);
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    const auto where = [&](bool (*test)(const Spread&)) {
      return [&results, test](const Place& place) { return test(Spread(results, place)); };
    };
    warn("few_hits",
         "few hits: fewer than 30 paths gave anything but 0 for {}, so the error bar is wide, or "
         "there is none; take more paths",
         where([](const Spread& f) { return f.has_few_hits(); }));
    warn("one_path_rules",
         "a single path carries a tenth or more of the variance of {}, so the error bar is "
         "wide, or there is none; take more paths",
         where(is_ruled_by_one_path));
    warn("variance_out_of_range",
         "the variance of {} is beyond the range of a double; rescale the output",
         where(leaves_the_range));
    warn("few_hits",
         "few hits: the variance of {} rests on fewer than 30 paths, so the error bar is "
         "wide, or there is none; take more paths",
         [&](const Place& place) {
           const Spread f(results, place);
           return f.min < f.max && !f.has_few_hits() && !is_ruled_by_one_path(f) &&
                  rests_on_few_paths(results, "final", place);
         });
    warn("no_spread",
         "every path gave the same {}; unless it cannot vary, rare paths are missed and the error "
         "bar of 0 is wrong",
         [&](const Place& place) {
           const Spread f(results, place);
           return results.plan.model.is_random && f.count >= enough_values && f.min == f.max &&
                  f.min != 0;
         });
    warn("too_few_blocks",
         "{} has no error bar, since it amounts to fewer than three independent blocks of paths; "
         "take a longer chain, or more islands",
         [&](const Place& place) {
           return results.plan.sampling.block_paths > 0 && results.plan.sampling.shards == 1 &&
                  std::isnan(results.at("final_std_error", place)) &&
                  results.at("final_units", place) <= 3;
         });
    warn_of_empty_slots(results, warnings);
    warn_of_missing_values(results, warnings);
  }

  // A mean goes as far as two digits of its error.
  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const auto to_error = [&](const char* array) {
      return [&results, array](const Place& place) {
        return rounded(results.at(array, place), results.at("final_std_error", place), 2);
      };
    };
    const auto extreme = [&](const char* array) {
      return [&results, array](const Place& place) {
        return to_spread(results.at(array, place), results, place);
      };
    };
    const auto interval = [&](const Place& place) {
      const double mean = results.at("final_mean", place);
      const double error = results.at("final_std_error", place);
      const double margin = margin_95(error, results.at("final_units", place));
      return std::isnan(margin)
                 ? "-"
                 : rounded(mean - margin, error, 2) + " to " + rounded(mean + margin, error, 2);
    };
    const auto sd = [&](const Place& place) {
      return to_spread(std::sqrt(results.at("final_variance", place)), results, place);
    };
    return {{"mean", to_error("final_mean")}, {"std error", to_error("final_std_error")},
            {"95% interval", interval},       {"sd", sd},
            {"min", extreme("final_min")},    {"max", extreme("final_max")}};
  }

  // The profile over time, with a row for each output and scenario.
  [[nodiscard]] std::vector<TextTable> tables(const Results& results) const override {
    constexpr std::size_t max_times = 9;
    constexpr std::size_t max_rows = 60;
    const std::vector<std::size_t> times = spread_evenly(results.plan.grid.times(), max_times);
    if (times.empty()) {
      return {};
    }
    TextTable table{times.size() < results.plan.grid.times()
                        ? fmt::format("Means at {} of the {} observation times", times.size(),
                                      results.plan.grid.times())
                        : "Means at each observation time",
                    "l" + std::string(times.size(), 'r'),
                    {{"time"}}};
    for (const std::size_t time : times) {
      table.rows[0].push_back(fmt::format("{:.6g}", results.at("time", {time})));
    }
    for (std::size_t i = 0; i < results.output_count() * results.scenarios(); ++i) {
      const std::size_t output = i / results.scenarios();
      const std::size_t scenario = i % results.scenarios();
      if (!results.plan.outputs.columns[output].observed) {
        continue;
      }
      if (table.rows.size() > max_rows) {
        table.title += fmt::format(" (the first {} rows; export gives all)", max_rows);
        break;
      }
      std::vector<std::string>& row = table.rows.emplace_back(1, results.output(output));
      row[0] += results.scenarios() > 1 ? ", " + results.scenario_name(scenario) : "";
      for (const std::size_t time : times) {
        row.push_back(rounded(results.at("time_mean", {scenario, output, time}),
                              results.at("time_std_error", {scenario, output, time}), 2));
      }
    }
    return {table};
  }
};

}  // namespace

const Statistic* means_statistic() {
  static const Means statistic;
  return &statistic;
}

}  // namespace manypaths
