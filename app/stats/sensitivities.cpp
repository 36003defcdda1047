#include "stats/sensitivities.hpp"

#include <algorithm>
#include <cmath>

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
                           : "pathwise") +
         (design.differenced.empty() ? ""
                                     : ", or where marked * by central differences" +
                                           describe_moves(design, design.differenced));
}

// The slope that one jump adds to a path's difference, or 0; nothing if planning found no flaw.
std::optional<double> flaw_of(const Design& design, std::size_t sensitivity, std::size_t column) {
  const auto found = design.derivative_flaws.find(
      {design.sensitivities[sensitivity], design.columns[column].name});
  return found == design.derivative_flaws.end() ? std::nullopt : std::optional(found->second);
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
        store_derivative(
            estimates, results, "sensitivity", {place[0], place[1], i},
            estimates.plan().index(*this, place[0], i * results.output_count() + place[1]),
            results.at("final_count", place));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const Warner warn{results, warnings};
    const Design& design = results.design;
    for (std::size_t i = 0; i < design.sensitivities.size(); ++i) {
      const auto at = [&](const char* array, const Place& place) {
        return results.at(array, {place[0], place[1], i});
      };
      const std::string& name = design.sensitivities[i];
      const auto is_given = [&](const Place& place) {
        return !std::isnan(at("sensitivity_mean", place));
      };
      warn("derivative_not_finite",
           "some paths have no finite derivative by " + name + ", so that of {} is withheld" +
               (design.differences ? "; they fail where it moves" : "; try --differences"),
           [&](const Place& place) {
             return at("sensitivity_count", place) < results.at("final_count", place);
           });
      const auto is_seldom_moved = [&](const Place& place) {
        const double hits = at("sensitivity_nonzero", place);
        return difference_of(design, i, place[1]) && is_given(place) && hits < enough_values &&
               2 * hits < at("sensitivity_count", place) &&
               (hits > 0 || Spread(results, place).has_two_values());
      };
      warn("few_hits",
           "few hits: moving " + name +
               " changed {} on fewer than 30 paths; take more, or a larger --bump",
           is_seldom_moved);
      warn("few_hits",
           "few hits: the derivative of {} by " + name +
               " is about the same on all but fewer than 30 paths; unless it cannot vary, take "
               "more paths",
           [&](const Place& place) {
             return is_given(place) && !is_seldom_moved(place) &&
                    change_rests_on_few_paths(results, "sensitivity", {place[0], place[1], i});
           });
    }
  }

  [[nodiscard]] std::vector<Figure> figures(const Results& results,
                                            std::span<const ArraySchema> arrays,
                                            const Place& place) const override {
    std::vector<Figure> found = Statistic::figures(results, arrays, place);
    const Design& design = results.design;
    for (std::size_t i = 0; i < design.sensitivities.size(); ++i) {
      found.push_back(
          {{"sensitivities", design.sensitivities[i], "method"},
           "",
           difference_of(design, i, place[1]) ? "differences" : design.sensitivity_method()});
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::string title = sensitivity_title(results.design);
    std::vector<TextColumn> columns;
    for (const std::string& name : results.design.sensitivities) {
      const auto cell = [&results, i = columns.size()](const Place& place) {
        const bool is_marked =
            !results.design.differences && difference_of(results.design, i, place[1]);
        return (is_marked ? "* " : "") +
               with_error(results, "sensitivity", {place[0], place[1], i});
      };
      columns.push_back({name, cell, title});
    }
    return columns;
  }
};

}  // namespace

std::optional<std::size_t> difference_of(const Design& design, std::size_t sensitivity,
                                         std::size_t column) {
  if (design.differences) {
    return sensitivity;
  }
  const auto moved = std::ranges::find(design.differenced, design.sensitivities[sensitivity]);
  if (moved == design.differenced.end() || !flaw_of(design, sensitivity, column)) {
    return std::nullopt;
  }
  return moved - design.differenced.begin();
}

void withhold(Results& results, const std::string& kind, const Place& place) {
  std::ranges::fill(results.part(kind + "_mean", place), mp::not_a_number());
  std::ranges::fill(results.part(kind + "_std_error", place), mp::not_a_number());
}

void store_derivative(const Estimates& estimates, Results& results, const std::string& kind,
                      const Place& place, std::size_t series, double paths) {
  estimates.store(results, kind, place, series);
  const Design& design = results.design;
  const std::optional<double> flaw = flaw_of(design, place.back(), place[1]);
  const auto kink =
      design.kink_gaps.find({design.sensitivities[place.back()], results.output(place[1])});
  double& error = results.part(kind + "_std_error", place)[0];
  if (results.at(kind + "_count", place) < paths ||
      (flaw && !difference_of(design, place.back(), place[1]))) {
    withhold(results, kind, place);
  } else if (flaw) {
    // Few paths, or none, may straddle a rare jump. As in Agresti and Coull's interval for a
    // proportion, the variance counts two more that do.
    error = std::sqrt(error * error + 2 * (*flaw / paths) * (*flaw / paths));
  } else if (kink != design.kink_gaps.end()) {
    widen_for_bias(error, kink->second);
  }
}

bool widen_for_bias(double& std_error, double bound) {
  const bool matters = bound > std_error / 2;
  std_error = matters ? std::sqrt(std_error * std_error + bound * bound / 2) : std_error;
  return matters;
}

Series derivative_series(const BatchValues& batch, std::size_t sensitivity, std::size_t scenario,
                         std::size_t column) {
  const Design& design = batch.design;
  if (const std::optional<std::size_t> moved = difference_of(design, sensitivity, column)) {
    return {.a = batch.at(design.moved_variant(*moved), scenario, column),
            .b = batch.at(design.moved_variant(*moved) + 1, scenario, column),
            .scale = 1 / batch.difference_spans[*moved * design.scenarios.rows + scenario],
            .kind = Series::Kind::difference};
  }
  return {.a = design.adjoint ? batch.by_adjoint(sensitivity, scenario, column)
                              : batch.at(design.variant_of(sensitivity), scenario, column)};
}

const Statistic* sensitivities_statistic() {
  static const Sensitivities statistic;
  return &statistic;
}

}  // namespace manypaths
