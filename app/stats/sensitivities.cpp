#include "stats/sensitivities.hpp"

#include "design/bumps.hpp"
#include "stats/doubts.hpp"
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"

namespace manypaths {
namespace {

std::string sensitivity_title(const Design& design) {
  return "Derivatives of the means, " +
         (design.differences
              ? "by central differences" + describe_moves(design, design.sensitivities)
          : design.adjoint ? "by an adjoint pass"
                           : "pathwise");
}

class Sensitivities : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Design& design) const override {
    return !design.sensitivities.empty();
  }

  [[nodiscard]] Sums sums(const Design& design) const override {
    return {Sums::Site::scenario, design.sensitivities.size() * design.columns.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    const Design& design = batch.design;
    std::vector<Series> all;
    for (std::size_t i = 0; i < design.sensitivities.size(); ++i) {
      for (std::size_t column = 0; column < design.columns.size(); ++column) {
        all.push_back(derivative_series(batch, i, site.scenario, column));
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Design& design) const override {
    const std::vector<std::string> axes = by_output({"sensitivity"});
    return {
        {{"sensitivity_mean", axes, "derivative of the mean", false, "sensitivities/*/mean", true},
         {"sensitivity_std_error", axes, "its standard error", false, "sensitivities/*/std_error",
          true},
         {"sensitivity_units", axes, "independent sample units behind it", true},
         {"sensitivity_count", axes, "paths behind it", true},
         {"sensitivity_nonzero", axes, "those whose derivative is not 0", true},
         effective_hits_schema("sensitivity", axes)},
        {{"sensitivity", {design.sensitivities.size(), design.sensitivities}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      for (std::size_t i = 0; i < results.design.sensitivities.size(); ++i) {
        estimates.store(
            results, "sensitivity", {place[0], place[1], i},
            estimates.plan().index(*this, place[0], i * results.output_count() + place[1]));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const Warner warn{results, warnings};
    const Design& design = results.design;
    if (!design.differences) {
      warn_of_rare_jumps(results, warnings);
    }
    for (std::size_t i = 0; i < design.sensitivities.size(); ++i) {
      const auto at = [&](const char* array, const Place& place) {
        return results.at(array, {place[0], place[1], i});
      };
      const std::string& name = design.sensitivities[i];
      warn("derivative_not_finite",
           "paths with no finite derivative by " + name + " are left out of that of {}" +
               (design.differences ? "" : "; try --differences"),
           [&](const Place& place) {
             return at("sensitivity_count", place) < results.at("final_count", place);
           });
      const auto is_seldom_moved = [&](const Place& place) {
        const double hits = at("sensitivity_nonzero", place);
        return design.differences && hits < enough_values &&
               2 * hits < at("sensitivity_count", place) &&
               (hits > 0 || Spread(results, place).has_two_values());
      };
      warn("few_hits",
           "few hits: moving " + name +
               " changed {} on fewer than 30 paths; take more, or a larger --bump",
           is_seldom_moved);
      warn(
          "few_hits",
          "few hits: the derivative of {} by " + name +
              " is about the same on all but fewer than 30 paths; unless it cannot vary, its error "
              "bar is unreliable",
          [&](const Place& place) {
            return !is_seldom_moved(place) &&
                   change_rests_on_few_paths(results, "sensitivity", {place[0], place[1], i});
          });
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> arrays,
                                            const Place& place) const override {
    std::vector<Figure> found = Statistic::figures(results, arrays, place);
    for (const std::string& name : results.design.sensitivities) {
      found.push_back({{"sensitivities", name, "method"}, "", results.design.sensitivity_method()});
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::string title = sensitivity_title(results.design);
    std::vector<TextColumn> columns;
    for (const std::string& name : results.design.sensitivities) {
      const auto cell = [&results, i = columns.size()](const Place& place) {
        return with_error(results, "sensitivity", {place[0], place[1], i});
      };
      columns.push_back({name, cell, title});
    }
    return columns;
  }
};

}  // namespace

Series derivative_series(const BatchValues& batch, std::size_t sensitivity, std::size_t scenario,
                         std::size_t column) {
  const Design& design = batch.design;
  if (design.adjoint) {
    return {.a = batch.by_adjoint(sensitivity, scenario, column)};
  }
  Series series{.a = batch.at(design.variant_of(sensitivity), scenario, column)};
  if (design.differences) {
    series.b = batch.at(design.variant_of(sensitivity) + 1, scenario, column);
    series.scale = 1 / batch.difference_spans[sensitivity * design.scenarios.rows + scenario];
    series.kind = Series::Kind::difference;
  }
  return series;
}

const Statistic* sensitivities_statistic() {
  static const Sensitivities statistic;
  return &statistic;
}

}  // namespace manypaths
