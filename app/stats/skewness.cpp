// The shape of each final output's distribution: its skewness and its excess kurtosis.
//
// With d a value's distance from the pilot's mean, and s a length near the spread, there are two
// series: d^2 and d (d - s). The first one's mean and variance give the second and fourth moments.
// The third follows from Var(d^2 - s d) = Var(d^2) - 2 s Cov(d^2, d) + s^2 Var(d).
#include <cmath>

#include "stats/estimates.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

double rough_spread(const HistogramGrid& grid) {
  const double range = grid.bins.back() - grid.bins.front();
  return range > 0 ? range / 8 : 1;
}

class DistributionShape : public Statistic {
 public:
  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"skewness", "the skewness and the excess kurtosis of the final outputs"}};
  }

  [[nodiscard]] Pilot pilot() const override { return Pilot::centres; }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario, 2 * plan.outputs.columns.size()};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    const std::size_t columns = batch.plan.outputs.columns.size();
    std::vector<Series> all;
    for (std::size_t column = 0; column < columns; ++column) {
      const double* values = batch.at(0, site.scenario, column);
      const HistogramGrid& grid = batch.grids[site.scenario * columns + column];
      for (const double shift : {0.0, rough_spread(grid)}) {
        all.push_back({.a = values,
                       .b = values,
                       .centre_a = grid.centre,
                       .centre_b = grid.centre + shift,
                       .kind = Series::Kind::product});
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override {
    return {{{"final_skewness", by_output(), "third central moment over the cubed sd", false,
              "skewness", true},
             {"final_excess_kurtosis", by_output(),
              "fourth central moment over the squared variance, less 3", false, "excess_kurtosis",
              true}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const SeriesLayout& layout = estimates.layout();
    const auto variance = [&](std::size_t series) {
      return estimates.moments(series).squares / estimates.moments(series).weight;
    };
    for_each_output(results, [&](const Place& place) {
      const HistogramGrid& grid =
          estimates.grid(layout.slot(layout.final_stage(), place[0], place[1]));
      const std::size_t squares = layout.index(*this, place[0], 2 * place[1]);
      const double s = (grid.centre + rough_spread(grid)) - grid.centre;
      const double mean = estimates.offset_from_centre(place[0], place[1]);
      const double second = variance(estimates.final_series(place[0], place[1]));
      const double covariance =
          (variance(squares) + s * s * second - variance(squares + 1)) / (2 * s);
      // These move the moments from the pilot's mean to the run's own.
      const double third = covariance - 2 * mean * second;
      const double fourth =
          variance(squares) + second * second - 4 * mean * (third + mean * second);
      const double skewness = third / (second * std::sqrt(second));
      const double kurtosis = fourth / (second * second);
      if (std::isfinite(skewness) && std::isnormal(fourth)) {
        results.set("final_skewness", place, skewness);
        results.set("final_excess_kurtosis", place, kurtosis - 3);
      }
    });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const auto cell = [&](const char* array) {
      return
          [&results, array](const Place& place) { return rounded(results.at(array, place), 1, 3); };
    };
    return {{"skewness", cell("final_skewness")},
            {"excess kurtosis", cell("final_excess_kurtosis")}};
  }
};

}  // namespace

const Statistic* skewness_statistic() {
  static const DistributionShape statistic;
  return &statistic;
}

}  // namespace manypaths
