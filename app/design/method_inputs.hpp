// What a filter and early exercise add to a design.
#pragma once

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
};

}  // namespace manypaths
