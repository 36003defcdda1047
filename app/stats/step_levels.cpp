#include "stats/step_levels.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math.hpp>
#include <numbers>

#include "stats/doubts.hpp"

namespace manypaths {
namespace {

double size_of(const StepLevel& level, double std_errors = 0) {
  return std::abs(level.correction.mean) + std_errors * level.correction.std_error;
}

}  // namespace

bool StepLevel::has_few_hits() const {
  return values.nonzero < enough_values || (nonzero > 0 && nonzero < enough_values);
}

StepLevels::StepLevels(const Design& design, const Estimates& estimates, std::size_t levels,
                       std::size_t scenario, std::size_t column) {
  for (std::size_t level = 0; level < levels; ++level) {
    const std::size_t pair =
        (level * design.scenarios.rows + scenario) * design.columns.size() + column;
    const auto series = [&](std::size_t i) {
      return estimates.plan().index(*multilevel_statistic(), 0, 2 * pair + i);
    };
    const Moments& corrections = estimates.moments(series(0));
    levels_.push_back({estimates.of_series(series(0)), static_cast<double>(corrections.count),
                       static_cast<double>(corrections.nonzero), estimates.moments(series(1))});
  }
}

double StepLevels::mean() const {
  double sum = 0;
  for (const StepLevel& level : levels_) {
    sum += level.correction.mean;
  }
  return sum;
}

double StepLevels::std_error() const {
  double variance = 0;
  for (const StepLevel& level : levels_) {
    variance += level.correction.std_error * level.correction.std_error;
  }
  return std::sqrt(variance);
}

// From the last few corrections that stand clear of their noise. A scheme's weak order is taken to
// lie between 1/2 and 1; a higher one only makes the bias look larger than it is.
double StepLevels::fall_per_level() const {
  std::vector<std::size_t> clear;
  for (std::size_t level = levels_.size(); level-- > 1 && clear.size() < 4;) {
    if (size_of(levels_[level], -4) > 0) {
      clear.push_back(level);
    }
  }
  if (clear.size() < 2) {
    return 2;
  }
  const auto fall = [&](std::size_t from, std::size_t to, double std_errors) {
    return from == to ? 0
                      : mp::pow(size_of(levels_[from]) / size_of(levels_[to], std_errors),
                                1 / static_cast<double>(to - from));
  };
  // Finer corrections that are lost in their noise can still show a faster fall.
  return std::clamp(
      std::max(fall(clear.back(), clear.front(), 0), fall(clear.front(), levels_.size() - 1, 2)),
      std::numbers::sqrt2, 2.0);
}

// The last correction but one guards against a last one that is near 0 by chance.
StepLevels::Bias StepLevels::bias() const {
  const double fall = fall_per_level();
  const auto remainder = [&](double std_errors) {
    return std::max(size_of(levels_.back(), std_errors),
                    size_of(levels_.end()[-2], std_errors) / fall) /
           (fall - 1);
  };
  return {remainder(0), remainder(-3), levels_.back().correction.std_error / (fall - 1)};
}

// At the weak order 1/2, three levels take a correction down to 0.35 of itself.
bool StepLevels::is_bias_falling() const {
  constexpr std::size_t enough_levels = 7;
  return levels_.size() < enough_levels ||
         size_of(levels_.back(), -3) <= 0.7 * size_of(levels_.end()[-4], 3);
}

}  // namespace manypaths
