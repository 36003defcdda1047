// Each scenario's difference from the first, path by path, which shared noise makes exact.
#include "stats/estimates.hpp"
#include "stats/failures.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

class Differences : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override { return plan.scenarios() > 1; }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::run, (plan.scenarios() - 1) * plan.outputs.columns.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch,
                                           SumSite /*site*/) const override {
    std::vector<Series> all;
    for (std::size_t scenario = 1; scenario < batch.plan.scenarios(); ++scenario) {
      for (std::size_t column = 0; column < batch.plan.outputs.columns.size(); ++column) {
        all.push_back({.a = batch.at(0, scenario, column),
                       .b = batch.at(0, 0, column),
                       .kind = Series::Kind::difference});
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override {
    return {{{"difference_mean", by_output(), "mean of each path's difference from scenario 0",
              false, "difference/mean", true},
             {"difference_std_error", by_output(), "paired standard error of that mean", false,
              "difference/std_error", true},
             {"difference_units", by_output(), "independent sample units behind it", true},
             {"difference_count", by_output(), "paths behind it", true},
             {"difference_nonzero", by_output(), "those whose difference is not 0", true},
             effective_hits_schema("difference", by_output())}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      if (place[0] > 0) {
        estimates.store(
            results, "difference", place,
            estimates.layout().index(*this, 0, (place[0] - 1) * results.output_count() + place[1]));
      } else {
        store_estimate(results, "difference", place, {0, 0, results.at("final_units", place)});
        results.set("difference_count", place, results.at("final_count", place));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    const auto seldom_differs = [&](const Place& place) {
      const double hits = results.at("difference_nonzero", place);
      return place[0] > 0 && hits < enough_values &&
             results.at("difference_count", place) >= 2 * enough_values &&
             (hits > 0 || Spread(results, place).has_two_values());
    };
    warn("few_hits",
         "few hits: {} differs from the first scenario's on fewer than 30 paths, so the error bar "
         "of that difference is wide, or there is none, unless the scenarios cannot affect it",
         seldom_differs);
    warn(
        "few_hits",
        "few hits: the difference of {} from the first scenario is about the same on all but fewer "
        "than 30 paths; unless it cannot vary, take more paths",
        [&](const Place& place) {
          return place[0] > 0 && !seldom_differs(place) &&
                 change_rests_on_few_paths(results, "difference", place);
        });
    if (total_of(results, "failed") > 0) {
      warnings.warn("failures_bias",
                    "a difference between scenarios covers only the paths that failed in neither, "
                    "so it is not "
                    "that of their means");
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> arrays,
                                            const Place& place) const override {
    std::vector<Figure> found = Statistic::figures(results, arrays, place);
    if (place[0] == 0) {
      for (Figure& figure : found) {
        figure.key.clear();
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    return {{"difference from first", [&](const Place& place) {
               return place[0] == 0 ? "" : with_error(results, "difference", place);
             }}};
  }
};

}  // namespace

const Statistic* differences_statistic() {
  static const Differences statistic;
  return &statistic;
}

}  // namespace manypaths
