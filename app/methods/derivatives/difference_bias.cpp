// The bias of finite differences, from the same differences over half the bump. Where the run can
// resolve a bias that matters, it joins the standard error.
//
// Let S be the gap between the two central differences, and B the fourth difference over the span.
// A smooth mean has a bias of 4/3 S. A one-sided difference, and a kink anywhere within the bump,
// have one of at most 2 |S| + |B|. A second difference likewise has at most twice its own gap.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/derivatives/sensitivities.hpp"
#include "stats/estimates.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

constexpr std::size_t gaps = 2;  // S and B, for each moved parameter and column

std::size_t first_order_count(const Plan& plan) {
  return derivatives_of(plan).moved_count() - derivatives_of(plan).second_order.size();
}

void add_gap_series(const BatchValues& batch, std::size_t moved, std::size_t scenario,
                    std::size_t column, std::vector<Series>& all) {
  const Plan& plan = batch.plan;
  const double span =
      derivatives_of(batch.plan).difference_spans[moved * plan.scenarios() + scenario];
  Series series{
      .a = batch.at(derivatives_of(plan).moved_program(moved), scenario, column),
      .b = batch.at(derivatives_of(plan).moved_program(moved) + 1, scenario, column),
      .middle = batch.at(0, scenario, column),
      .inner_a = batch.at(derivatives_of(plan).half_moved_program(moved), scenario, column),
      .inner_b = batch.at(derivatives_of(plan).half_moved_program(moved) + 1, scenario, column),
      .scale = moved < first_order_count(plan) ? 1 / span : 4 / (span * span)};
  for (const Series::Kind kind : {Series::Kind::slope_gap, Series::Kind::bend_gap}) {
    series.kind = kind;
    all.push_back(series);
  }
}

// The size of a gap; 0 if it is within its own noise.
double resolved(const Estimate& gap) {
  return std::abs(gap.mean) > 1.6 * margin_95(gap.std_error, gap.units) ? std::abs(gap.mean) : 0;
}

// Widens the standard error of `kind` at this place. Returns the bound on the bias, or 0 if that
// does not matter. `gap` gives the estimate of S or of B.
double allow_for_bias(Results& results, const std::string& kind, const Place& place,
                      const std::string& name, const auto& gap) {
  const Plan& plan = results.plan;
  const bool is_one_sided = plan.notes.has("one_sided_difference", name);
  const double bound = kind == "second_order"
                           ? 2 * resolved(gap(1))
                           : 2 * resolved(gap(0)) + (is_one_sided ? 0 : resolved(gap(1)));
  const Spread output(results, {place[0], place[1]});
  const double rounding = std::max(1e-9 * std::abs(results.at(kind + "_mean", place)),
                                   1e-11 * std::max(-output.min, output.max));
  return bound > rounding && widen_for_bias(results.part(kind + "_std_error", place)[0], bound)
             ? bound
             : 0;
}

// Calls visit(moved parameter, its name, its place among the sensitivities) for those whose
// derivatives of this column are differences.
void for_each_difference(const Plan& plan, std::size_t column, const auto& visit) {
  for (std::size_t i = 0; i < derivatives_of(plan).sensitivities.size(); ++i) {
    if (const std::optional<std::size_t> moved = difference_of(plan, i, column)) {
      visit(*moved, derivatives_of(plan).sensitivities[i], i);
    }
  }
}

class DifferenceBias : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return derivatives_of(plan).bias_sums;
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::scenario,
            plan.outputs.columns.size() * derivatives_of(plan).moved_count() * gaps, true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all;
    for (std::size_t column = 0; column < batch.plan.outputs.columns.size(); ++column) {
      for (std::size_t moved = 0; moved < derivatives_of(batch.plan).moved_count(); ++moved) {
        add_gap_series(batch, moved, site.scenario, column, all);
      }
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& plan) const override {
    const auto bound = [](const std::string& kind, bool is_present) {
      return ArraySchema{.name = kind + "_bias_bound",
                         .axes = by_output({kind}),
                         .description = "bias of a difference that its standard error allows for",
                         .is_present = is_present};
    };
    return {{bound("sensitivity", !derivatives_of(plan).sensitivities.empty()),
             bound("second_order", !derivatives_of(plan).second_order.empty())}};
  }

  void finish(const Estimates& estimates, Results& results) const override {
    const Plan& plan = results.plan;
    for_each_output(results, [&](const Place& place) {
      const auto allow = [&](const std::string& kind, std::size_t moved, const std::string& name,
                             std::size_t index) {
        const Place own{place[0], place[1], index};
        const std::size_t first = (place[1] * derivatives_of(plan).moved_count() + moved) * gaps;
        results.set(
            kind + "_bias_bound", own,
            allow_for_bias(results, kind, own, name, [&](std::size_t which) {
              return estimates.as_sampled(estimates.layout().index(*this, place[0], first + which));
            }));
      };
      if (!derivatives_of(plan).sensitivities.empty()) {
        std::ranges::fill(results.part("sensitivity_bias_bound", place), 0);
      }
      for_each_difference(plan, place[1],
                          [&](std::size_t moved, const std::string& name, std::size_t index) {
                            allow("sensitivity", moved, name, index);
                          });
      for (std::size_t i = 0; i < derivatives_of(plan).second_order.size(); ++i) {
        allow("second_order", first_order_count(plan) + i, derivatives_of(plan).second_order[i], i);
      }
    });
  }

  void warn(const Results& results, Diagnostics& warnings) const override {
    const auto warn_of = [&](const std::string& kind, const std::vector<std::string>& names) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        OutputWarning{results, warnings}(
            "difference_biased",
            "the mean of {} bends sharply within the bump of " + names[i] +
                ", so the error bar of its difference is widened for bias; a smaller --bump "
                "narrows it, unless the parameter sits on a kink",
            [&](const Place& place) {
              const Place own{place[0], place[1], i};
              return results.at(kind + "_bias_bound", own) >
                     0.05 * std::abs(results.at(kind + "_mean", own));
            });
      }
    };
    warn_of("sensitivity", derivatives_of(results.plan).sensitivities);
    warn_of("second_order", derivatives_of(results.plan).second_order);
  }
};

class TimeDifferenceBias : public Statistic {
 public:
  [[nodiscard]] bool is_wanted(const Plan& plan) const override {
    return derivatives_of(plan).bias_sums && derivatives_of(plan).time_sensitivities;
  }

  [[nodiscard]] Sums sums(const Plan& plan) const override {
    return {Sums::Site::slot, first_order_count(plan) * gaps, true};
  }

  [[nodiscard]] std::vector<Series> series(const BatchValues& batch, SumSite site) const override {
    std::vector<Series> all;
    for (std::size_t moved = 0; moved < first_order_count(batch.plan); ++moved) {
      add_gap_series(batch, moved, site.scenario, site.column, all);
    }
    return all;
  }

  [[nodiscard]] Schema schema(const Plan& /*plan*/) const override { return {}; }

  void finish(const Estimates& estimates, Results& results) const override {
    estimates.for_each_slot([&](const std::string& stage, const Place& place, std::size_t slot) {
      if (stage != "time") {
        return;
      }
      for_each_difference(
          results.plan, place[1], [&](std::size_t moved, const std::string& name, std::size_t i) {
            allow_for_bias(results, "time_sensitivity", {place[0], place[1], place[2], i}, name,
                           [&](std::size_t which) {
                             return estimates.as_sampled(
                                 estimates.layout().index(*this, slot, moved * gaps + which));
                           });
          });
    });
  }
};

}  // namespace

const Statistic* difference_bias_statistic() {
  static const DifferenceBias statistic;
  return &statistic;
}

const Statistic* time_difference_bias_statistic() {
  static const TimeDifferenceBias statistic;
  return &statistic;
}

}  // namespace manypaths
