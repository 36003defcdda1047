#include "backend/series_plan.hpp"

namespace manypaths {

SeriesPlan::SeriesPlan(const Design& design)
    : design_(design),
      times_(design.times()),
      scenarios_(design.scenarios.rows),
      kinds_(design.replicates > 1 ? 2 : 1),
      tails_(design.statistics.tail_levels.size()),
      pairs_(design.statistics.covariance ? design.columns.size() * (design.columns.size() + 1) / 2
                                          : 0) {
  for (std::size_t column = 0; column < design.columns.size(); ++column) {
    all_.push_back(column);
    if (design.columns[column].observed) {
      observed_.push_back(column);
    }
  }
}

void SeriesPlan::add_with_units(Series one, std::vector<Series>& series) const {
  series.push_back(one);
  if (kinds_ > 1) {
    one.group = design_.replicates;
    series.push_back(one);
  }
}

void SeriesPlan::add_series(std::size_t stage, const Locate& locate,
                            std::span<const Outline> outlines, std::vector<Series>& series) const {
  for (std::size_t scenario = 0; scenario < scenarios_; ++scenario) {
    for (std::size_t nth = 0; nth < columns_at(stage).size(); ++nth) {
      const double* column = locate(scenario, columns_at(stage)[nth]);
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
      add_with_units(
          {.a = locate(scenario, column), .b = locate(0, column), .kind = Series::Kind::difference},
          series);
    }
  }
  for (std::size_t scenario = 0; pairs_ > 0 && scenario < scenarios_; ++scenario) {
    for (const std::size_t column : all_) {
      for (std::size_t other = 0; other <= column; ++other) {
        series.push_back({.a = locate(scenario, column),
                          .b = locate(scenario, other),
                          .centre_a = outlines[probe(times_, scenario, column)].centre,
                          .centre_b = outlines[probe(times_, scenario, other)].centre,
                          .kind = Series::Kind::product});
      }
    }
  }
}

}  // namespace manypaths
