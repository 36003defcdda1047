// What a filter and early exercise add to a design.
#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

namespace manypaths {

// A filter's observations, one for each of the design's observed steps.
struct FilterData {
  std::vector<std::string> names;
  std::vector<double> values;  // [time][name]; NaN where one is missing
};

// The rule that decides on early exercise. It is empty if there is none.
struct ExerciseRule {
  std::vector<std::string> basis;
  std::vector<double> dates;
  std::vector<double> coefficients;  // as mp_job.exercise_rule
  std::vector<double> in_the_money;  // [scenario][date]: the share of the training paths

  [[nodiscard]] std::size_t width() const { return 1 + basis.size(); }
  [[nodiscard]] std::size_t scenario_numbers() const { return dates.size() * width(); }

  // The rule of a run that has only these scenarios.
  [[nodiscard]] ExerciseRule of_scenarios(std::size_t first, std::size_t count) const {
    if (coefficients.empty()) {
      return {};
    }
    const auto own =
        std::span(coefficients).subspan(first * scenario_numbers(), count * scenario_numbers());
    return {basis, dates, {own.begin(), own.end()}, {}};
  }

  // The coefficients that paths follow. Nothing can wait beyond the last date, so there waiting is
  // worth less than any payment.
  [[nodiscard]] std::vector<double> to_apply() const {
    std::vector<double> applied = coefficients;
    for (std::size_t end = scenario_numbers(); end <= applied.size(); end += scenario_numbers()) {
      applied[end - width()] = -std::numeric_limits<double>::infinity();
    }
    return applied;
  }
};

}  // namespace manypaths
