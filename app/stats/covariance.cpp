// The covariance of the final outputs. The products are taken about the pilot's means, which lie
// close enough for nothing to cancel.
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

// The pairs of columns below this one, in the order (0, 0), (1, 0), (1, 1), (2, 0) and so on.
std::size_t pairs_before(std::size_t column) { return column * (column + 1) / 2; }

class Covariance : public Statistic {
 public:
  [[nodiscard]] std::optional<StatisticOption> option() const override {
    return {{"covariance", "the covariance of the final outputs"}};
  }

  [[nodiscard]] Pilot pilot() const override { return Pilot::centres; }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::run, plan.scenarios() * pairs_before(plan.outputs.columns.size())};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch,
                                           SumSite /*site*/) const override {
    const std::size_t columns = batch.plan.outputs.columns.size();
    std::vector<Series> all;
    for (std::size_t scenario = 0; scenario < batch.plan.scenarios(); ++scenario) {
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t other = 0; other <= column; ++other) {
          all.push_back({.a = batch.at(0, scenario, column),
                         .b = batch.at(0, scenario, other),
                         .centre_a = batch.grids[scenario * columns + column].centre,
                         .centre_b = batch.grids[scenario * columns + other].centre,
                         .kind = Series::Kind::product});
        }
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    return {{{"final_covariance", by_output({"other_output"}), "sample covariance", false,
              "covariance/*"}},
            {{"other_output", {plan.outputs.columns.size(), plan.outputs.column_names()}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      const std::size_t scenario = place[0];
      const std::size_t column = place[1];
      for (std::size_t other = 0; other <= column; ++other) {
        const std::size_t product = estimates.layout().index(
            *this, 0,
            scenario * pairs_before(results.output_count()) + pairs_before(column) + other);
        const auto count = static_cast<double>(estimates.moments(product).count);
        const double offsets = estimates.offset_from_centre(scenario, column) *
                               estimates.offset_from_centre(scenario, other);
        const double covariance =
            column == other ? results.at("final_variance", place)
                            : (estimates.summary(product).mean - offsets) * (count / (count - 1));
        const double value = count > 1 && !mp::is_nan(covariance) ? covariance : mp::not_a_number();
        results.set("final_covariance", {scenario, column, other}, value);
        results.set("final_covariance", {scenario, other, column}, value);
      }
    });
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    std::vector<TextColumn> columns;
    for (std::size_t other = 0; other < results.output_count(); ++other) {
      const auto cell = [&results, other](const Place& place) {
        const double value = results.part("final_covariance", place)[other];
        return rounded(value, value, 4);
      };
      columns.push_back({results.output(other), cell, "The covariance of the outputs"});
    }
    return columns;
  }
};

}  // namespace

const Statistic* covariance_statistic() {
  static const Covariance statistic;
  return &statistic;
}

}  // namespace manypaths
