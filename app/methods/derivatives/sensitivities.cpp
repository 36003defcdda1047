#include "methods/derivatives/sensitivities.hpp"

#include <algorithm>
#include <cmath>

#include "methods/derivatives/bumps.hpp"
#include "stats/estimates.hpp"
#include "stats/rounding.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

std::string sensitivity_title(const Plan& plan) {
  return "Derivatives of the means, " +
         (derivatives_of(plan).differences
              ? "by central differences" + describe_moves(plan, derivatives_of(plan).sensitivities)
          : derivatives_of(plan).adjoint ? "by an adjoint pass"
                                         : "pathwise") +
         (derivatives_of(plan).differenced.empty()
              ? ""
              : ", or where marked * by central differences" +
                    describe_moves(plan, derivatives_of(plan).differenced));
}

// The slope that one jump adds to a path's difference, or 0; nothing if planning found no flaw.
std::optional<double> flaw_of(const Plan& plan, std::size_t sensitivity, std::size_t column) {
  const auto found = derivatives_of(plan).flaws.find(
      {derivatives_of(plan).sensitivities[sensitivity], plan.outputs.columns[column].name});
  return found == derivatives_of(plan).flaws.end() ? std::nullopt : std::optional(found->second);
}

class Sensitivities : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return !derivatives_of(plan).sensitivities.empty();
  }

  [[nodiscard]] const Statistic* successor() const override { return step_check_statistic(); }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario,
            derivatives_of(plan).sensitivities.size() * plan.outputs.columns.size(), true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    const Plan& plan = batch.plan;
    std::vector<Series> all;
    for (std::size_t i = 0; i < derivatives_of(plan).sensitivities.size(); ++i) {
      for (std::size_t column = 0; column < plan.outputs.columns.size(); ++column) {
        all.push_back(derivative_series(batch, i, site.scenario, column));
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const std::vector<std::string> axes = by_output({"sensitivity"});
    return {
        {{"sensitivity_mean", axes, "derivative of the mean", false, "sensitivities/*/mean", true},
         {"sensitivity_std_error", axes, "its standard error", false, "sensitivities/*/std_error",
          true},
         {"sensitivity_units", axes, "independent sample units behind it", true},
         {"sensitivity_count", axes, "paths behind it", true},
         {"sensitivity_nonzero", axes, "those whose derivative is not 0", true},
         effective_hits_schema("sensitivity", axes)},
        {{"sensitivity",
          {derivatives_of(plan).sensitivities.size(), derivatives_of(plan).sensitivities}}}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    for_each_output(results, [&](const Place& place) {
      for (std::size_t i = 0; i < derivatives_of(results.plan).sensitivities.size(); ++i) {
        store_derivative(
            estimates, results, "sensitivity", {place[0], place[1], i},
            estimates.layout().index(*this, place[0], i * results.output_count() + place[1]),
            results.at("final_count", place));
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const OutputWarning warn{results, warnings};
    const Plan& plan = results.plan;
    for (std::size_t i = 0; i < derivatives_of(plan).sensitivities.size(); ++i) {
      const auto at = [&](const char* array, const Place& place) {
        return results.at(array, {place[0], place[1], i});
      };
      const std::string& name = derivatives_of(plan).sensitivities[i];
      const auto is_given = [&](const Place& place) {
        return !std::isnan(at("sensitivity_mean", place));
      };
      warn("derivative_not_finite",
           "some paths have no finite derivative by " + name + ", so that of {} is withheld" +
               (derivatives_of(plan).differences ? "; they fail where it moves"
                                                 : "; try --differences"),
           [&](const Place& place) {
             return at("sensitivity_count", place) < results.at("final_count", place);
           });
      const auto is_seldom_moved = [&](const Place& place) {
        const double hits = at("sensitivity_nonzero", place);
        return difference_of(plan, i, place[1]) && is_given(place) && hits < enough_values &&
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
    const Plan& plan = results.plan;
    for (std::size_t i = 0; i < derivatives_of(plan).sensitivities.size(); ++i) {
      found.push_back({{"sensitivities", derivatives_of(plan).sensitivities[i], "method"},
                       "",
                       difference_of(plan, i, place[1])
                           ? "differences"
                           : derivatives_of(plan).sensitivity_method()});
    }
    return found;
  }

  [[nodiscard]] std::vector<TextColumn> text(const Results& results) const override {
    const std::string title = sensitivity_title(results.plan);
    std::vector<TextColumn> columns;
    for (const std::string& name : derivatives_of(results.plan).sensitivities) {
      const auto cell = [&results, i = columns.size()](const Place& place) {
        const bool is_marked =
            !derivatives_of(results.plan).differences && difference_of(results.plan, i, place[1]);
        return (is_marked ? "* " : "") +
               with_error(results, "sensitivity", {place[0], place[1], i});
      };
      columns.push_back({name, cell, title});
    }
    return columns;
  }
};

}  // namespace

std::optional<std::size_t> difference_of(const Plan& plan, std::size_t sensitivity,
                                         std::size_t column) {
  if (derivatives_of(plan).differences) {
    return sensitivity;
  }
  const auto moved = std::ranges::find(derivatives_of(plan).differenced,
                                       derivatives_of(plan).sensitivities[sensitivity]);
  if (moved == derivatives_of(plan).differenced.end() || !flaw_of(plan, sensitivity, column)) {
    return std::nullopt;
  }
  return moved - derivatives_of(plan).differenced.begin();
}

void withhold(Results& results, const std::string& kind, const Place& place) {
  std::ranges::fill(results.part(kind + "_mean", place), mp::not_a_number());
  std::ranges::fill(results.part(kind + "_std_error", place), mp::not_a_number());
}

void store_derivative(const Estimates& estimates, Results& results, const std::string& kind,
                      const Place& place, std::size_t series, double paths) {
  estimates.store(results, kind, place, series);
  const Plan& plan = results.plan;
  const std::optional<double> flaw = flaw_of(plan, place.back(), place[1]);
  const auto kink = derivatives_of(plan).kink_gaps.find(
      {derivatives_of(plan).sensitivities[place.back()], results.output(place[1])});
  double& error = results.part(kind + "_std_error", place)[0];
  if (results.at(kind + "_count", place) < paths ||
      (flaw && !difference_of(plan, place.back(), place[1]))) {
    withhold(results, kind, place);
  } else if (flaw) {
    widen_for_jumps(error, *flaw / paths);
  } else if (kink != derivatives_of(plan).kink_gaps.end()) {
    widen_for_bias(error, kink->second);
  }
}

void widen_for_jumps(double& std_error, double one_jump) {
  std_error = std::sqrt(std_error * std_error + 2 * one_jump * one_jump);
}

bool widen_for_bias(double& std_error, double bound) {
  const bool matters = bound > std_error / 2;
  std_error = matters ? std::sqrt(std_error * std_error + bound * bound / 2) : std_error;
  return matters;
}

Series derivative_series(const BatchValues& batch, std::size_t sensitivity, std::size_t scenario,
                         std::size_t column) {
  const Plan& plan = batch.plan;
  if (const std::optional<std::size_t> moved = difference_of(plan, sensitivity, column)) {
    return {
        .a = batch.at(derivatives_of(plan).moved_program(*moved), scenario, column),
        .b = batch.at(derivatives_of(plan).moved_program(*moved) + 1, scenario, column),
        .scale =
            1 / derivatives_of(batch.plan).difference_spans[*moved * plan.scenarios() + scenario],
        .kind = Series::Kind::difference};
  }
  return {.a = derivatives_of(plan).adjoint
                   ? batch.from_pass(sensitivity, scenario, column)
                   : batch.at(derivatives_of(plan).program_of(sensitivity), scenario, column)};
}

const Statistic* sensitivities_statistic() {
  static const Sensitivities statistic;
  return &statistic;
}

}  // namespace manypaths
