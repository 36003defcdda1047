// The second derivatives of the means by parameters, by central second differences. A pathwise one
// would be 0 wherever a payoff is straight, and miss its kinks.
#include <cmath>

#include "methods/derivatives/bumps.hpp"
#include "methods/derivatives/sensitivities.hpp"
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

class SecondOrder : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return !derivatives_of(plan).second_order.empty();
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario,
            derivatives_of(plan).second_order.size() * plan.outputs.columns.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    const Plan& plan = batch.plan;
    const std::span<const double> spans =
        std::span(derivatives_of(plan).difference_spans)
            .last(derivatives_of(plan).second_order.size() * plan.scenarios());
    std::vector<Series> all;
    for (std::size_t i = 0; i < derivatives_of(plan).second_order.size(); ++i) {
      const double move = spans[i * plan.scenarios() + site.scenario] / 2;
      for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
        all.push_back(
            {.a = batch.at(derivatives_of(plan).second_order_program(i), site.scenario, column),
             .b = batch.at(derivatives_of(plan).second_order_program(i) + 1, site.scenario, column),
             .middle = batch.at(0, site.scenario, column),
             .scale = 1 / (move * move),
             .kind = Series::Kind::bend});
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const std::vector<std::string> axes = by_output({"second_order"});
    return {{{"second_order_mean", axes, "second derivative of the mean", false,
              "second_order/*/mean", true},
             {"second_order_std_error", axes, "its standard error", false,
              "second_order/*/std_error", true},
             {"second_order_units", axes, "independent sample units behind it", true},
             {"second_order_count", axes, "paths behind it", true},
             effective_hits_schema("second_order", axes)},
            {{"second_order",
              {derivatives_of(plan).second_order.size(), derivatives_of(plan).second_order}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      for (std::size_t i = 0; i < derivatives_of(results.plan).second_order.size(); ++i) {
        const Place own{place[0], place[1], i};
        const std::size_t series =
            estimates.layout().index(*this, place[0], i * results.output_count() + place[1]);
        estimates.store(results, "second_order", own, series);
        if (results.at("second_order_count", own) < results.at("final_count", place)) {
          withhold(results, "second_order", own);
        }
        // The few paths near a jump lie on both sides of 0. Those near a kink have a mean square of
        // a third of the largest one's.
        const Moments& moments = estimates.moments(series);
        const double farthest = std::max(-moments.min, moments.max);
        double& hits = results.part("second_order_effective_hits", own)[0];
        hits = std::fmin(hits, 3 * moments.squares / (farthest * farthest));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    for (std::size_t i = 0; i < derivatives_of(results.plan).second_order.size(); ++i) {
      const std::string& name = derivatives_of(results.plan).second_order[i];
      warn("derivative_not_finite",
           "some paths fail where " + name + " moves, so the second derivative of {} is withheld",
           [&](const Place& place) {
             return results.at("second_order_count", {place[0], place[1], i}) <
                    results.at("final_count", place);
           });
      warn("few_hits",
           "few hits: the second derivative of {} by " + name +
               " rests on fewer than 30 paths; take more, or a larger --bump",
           [&](const Place& place) {
             const Place own{place[0], place[1], i};
             return change_rests_on_few_paths(results, "second_order", own) ||
                    (Spread(results, place).has_two_values() &&
                     results.at("second_order_std_error", own) == 0);
           });
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> arrays,
                                            const Place& place) const override {
    std::vector<Figure> found = Statistic::figures(results, arrays, place);
    for (const std::string& name : derivatives_of(results.plan).second_order) {
      found.push_back({{"second_order", name, "method"}, "", "differences"});
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::vector<std::string>& names = derivatives_of(results.plan).second_order;
    const std::string title = "Second derivatives of the means, by central differences" +
                              describe_moves(results.plan, names);
    std::vector<TextColumn> columns;
    for (const std::string& name : names) {
      const auto cell = [&results, i = columns.size()](const Place& place) {
        return with_error(results, "second_order", {place[0], place[1], i});
      };
      columns.push_back({name, cell, title});
    }
    return columns;
  }
};

}  // namespace

const Statistic* second_order_statistic() {
  static const SecondOrder statistic;
  return &statistic;
}

}  // namespace manypaths
