#include "backend/series_plan.hpp"

#include <algorithm>
#include <set>

namespace manypaths {

SeriesPlan::SeriesPlan(const Design& design)
    : design_(design),
      times_(design.times()),
      scenarios_(design.scenarios.rows),
      kinds_(design.generator == Generator::sobol ? 1 + sobol_replicates
             : design.unit() > 1                  ? 2
                                                  : 1),
      tails_(design.statistics.tail_levels.size()),
      pairs_(design.statistics.covariance ? design.columns.size() * (design.columns.size() + 1) / 2
                                          : 0) {
  for (std::size_t column = 0; column < design.columns.size(); ++column) {
    all_.push_back(column);
    if (design.columns[column].observed) {
      observed_.push_back(column);
    }
  }
  const Estimator& estimator = design.estimator;
  std::set<std::pair<std::size_t, std::size_t>> meeting;
  for (const ControlVariate& one : estimator.controls) {
    for (const std::size_t i : estimator.controls_of(one.output)) {
      const std::size_t other = estimator.controls[i].control;
      meeting.insert(std::minmax(one.control, other == one.control ? one.output : other));
    }
  }
  contrasts_.assign(meeting.begin(), meeting.end());
  extras_ = contrasts_.size() +
            (estimator.sensitivities.size() + (estimator.checks_step ? 1 : 0)) * all_.size();
}

std::size_t SeriesPlan::contrast(std::size_t scenario, std::size_t column,
                                 std::size_t other) const {
  const std::pair<std::size_t, std::size_t> pair = std::minmax(column, other);
  return extra(scenario, std::ranges::lower_bound(contrasts_, pair) - contrasts_.begin());
}

void SeriesPlan::add_with_units(Series one, std::vector<Series>& series) const {
  series.push_back(one);
  const bool by_replicate = design_.generator == Generator::sobol;
  one.group = by_replicate ? sobol_replicates : design_.unit();
  for (std::size_t i = 0; i < unit_series(); ++i) {
    one.member = by_replicate ? static_cast<std::int32_t>(i) : -1;
    series.push_back(one);
  }
}

void SeriesPlan::add_series(std::size_t stage, const Locate& locate,
                            std::span<const Outline> outlines, std::vector<Series>& series) const {
  for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
    for (std::size_t nth = 0; nth < columns_at(stage).size(); ++nth) {
      const double* column = locate(0, scenario, columns_at(stage)[nth]);
      add_with_units({.a = column}, series);
      for (std::size_t level = 0; level < tails_; ++level) {
        const bool upper = design_.statistics.tail_levels[level] >= 0.5;
        series.push_back({.a = column,
                          .centre_a = outlines[probe(stage, scenario, nth)].tail_centres[level],
                          .kind = upper ? Series::Kind::above : Series::Kind::below});
      }
    }
  }
  if (stage == final_stage()) {
    add_pairs(locate, outlines, series);
  }
}

void SeriesPlan::add_pairs(const Locate& locate, std::span<const Outline> outlines,
                           std::vector<Series>& series) const {
  for (std::size_t scenario = 1; scenario < scenarios_; ++scenario) {
    for (const std::size_t column : all_) {
      add_with_units({.a = locate(0, scenario, column),
                      .b = locate(0, 0, column),
                      .kind = Series::Kind::difference},
                     series);
    }
  }
  for (std::size_t scenario = 0; pairs_ > 0 && scenario < scenarios_; ++scenario) {
    for (const std::size_t column : all_) {
      for (std::size_t other = 0; other <= column; ++other) {
        series.push_back({.a = locate(0, scenario, column),
                          .b = locate(0, scenario, other),
                          .centre_a = outlines[probe(times_, scenario, column)].centre,
                          .centre_b = outlines[probe(times_, scenario, other)].centre,
                          .kind = Series::Kind::product});
      }
    }
  }
}

void SeriesPlan::add_extras(const Locate& locate, std::span<const double> spans,
                            std::vector<Series>& series) const {
  const Estimator& estimator = design_.estimator;
  const auto add_difference = [&](const double* a, const double* b, double scale) {
    add_with_units({.a = a, .b = b, .scale = scale, .kind = Series::Kind::difference}, series);
  };
  for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
    for (const auto& [column, other] : contrasts_) {
      add_difference(locate(0, scenario, column), locate(0, scenario, other), 1);
    }
    for (std::size_t i = 0; i < estimator.sensitivities.size() * all_.size(); ++i) {
      const std::size_t index = i / all_.size();
      const std::size_t column = i % all_.size();
      const double* first = locate(estimator.leg_of(index), scenario, column);
      if (estimator.differences) {
        add_difference(first, locate(estimator.leg_of(index) + 1, scenario, column),
                       1 / spans[index * scenarios_ + scenario]);
      } else {
        add_with_units({.a = first}, series);
      }
    }
    for (std::size_t column = 0; estimator.checks_step && column < all_.size(); ++column) {
      add_difference(locate(0, scenario, column),
                     locate(estimator.half_step_leg(), scenario, column), 1);
    }
  }
}

}  // namespace manypaths
