#include "stats/rule_error.hpp"

#include <algorithm>
#include <cmath>

namespace manypaths {

// A fitted boundary is off by about 1 / sqrt(training paths), and the exercise time with it. The
// value is at its greatest at the true boundary, so it loses only the square of that, for each
// function of the basis. The constants were fitted to puts and to calls on several assets, with 3
// to 50 dates; neighbouring dates err alike, so more than ten add nothing.
double rule_error(const Design& design, std::size_t column, double variance) {
  const ExerciseRule& rule = design.exercise;
  if (rule.dates.size() < 2) {
    return 0;
  }
  const auto paths = static_cast<double>(design.train_paths);
  const std::string& name = design.columns[column].name;
  if (name == "exercise_time") {
    return std::sqrt(30 * variance / paths);
  }
  const auto decisions = static_cast<double>(std::min<std::size_t>(rule.dates.size(), 10) - 1);
  return name == "value"
             ? std::sqrt(variance * decisions) * static_cast<double>(rule.basis.size()) / paths
             : 0;
}

}  // namespace manypaths
