#include "methods/multilevel/step_levels.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math.hpp>
#include <numbers>

#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// A correction's fall is the factor by which it shrinks from one level to the next: 2 at weak order
// 1, and the root of 2 at order 1/2. The bounds below that were fitted to the coverage tests.
constexpr double slowest_early_fall = 1.2;  // taken for corrections that have not begun to fall
constexpr double fastest_thin_fall = 1.28;  // granted to corrections that few paths carry
constexpr double slowest_converging_fall = 1.05;

// A correction is known to differ from 0 beyond the first of these many standard errors, and likely
// to beyond the second.
constexpr double clear_errors = 4;
constexpr double likely_errors = 2.5;

double size_of(const StepLevel& level, double std_errors = 0) {
  return std::abs(level.correction.mean) + std_errors * level.correction.std_error;
}

}  // namespace

StepLevel StepLevel::of(const Plan& plan, const Estimates& estimates, std::size_t level,
                        std::size_t scenario, std::size_t column) {
  const std::size_t pair =
      (level * plan.scenarios() + scenario) * plan.outputs.columns.size() + column;
  const auto series = [&](std::size_t i) {
    return estimates.layout().index(*multilevel_statistic(), 0, 2 * pair + i);
  };
  const Moments& corrections = estimates.moments(series(0));
  return {estimates.as_sampled(series(0)), static_cast<double>(corrections.count),
          static_cast<double>(corrections.nonzero),
          std::max({0.0, -corrections.min, corrections.max}), estimates.moments(series(1))};
}

bool StepLevel::has_few_hits() const {
  return values.nonzero < enough_values || (nonzero > 0 && nonzero < enough_values);
}

bool StepLevel::is_thin() const {
  return std::min(correction.hits, nonzero) < enough_values || variance() < rounding() * rounding();
}

double StepLevel::rounding() const {
  return 1e-10 * std::max(std::abs(values.min), std::abs(values.max));
}

bool blows_up(double variance, double finest_variance) {
  return !std::isfinite(variance) || (finest_variance > 0 && variance > 100 * finest_variance);
}

bool is_uncoupled(std::span<const double> variances, double finest_value_variance) {
  return variances.back() > 0.02 * finest_value_variance && variances.back() > 0.9 * variances[1];
}

StepLevels::StepLevels(const Plan& plan, const Estimates& estimates, std::size_t levels,
                       std::size_t scenario, std::size_t column) {
  for (std::size_t level = 0; level < levels; ++level) {
    levels_.push_back(StepLevel::of(plan, estimates, level, scenario, column));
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

std::vector<double> StepLevels::cautious_variances() const {
  std::vector<double> variances;
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    const StepLevel& level = levels_[i];
    double variance = level.variance();
    if (i > 0 && level.is_thin()) {
      const auto nearby = std::span(levels_).first(i + 1).last(std::min<std::size_t>(i, 3));
      const double hit = std::ranges::max(nearby, {}, &StepLevel::largest).largest;
      variance = std::max(variance + 3 * hit * hit / level.count,
                          i > 1 ? variances.back() / std::numbers::sqrt2 : 0);
    }
    variances.push_back(variance);
  }
  return variances;
}

// The weak order is taken to be 1/2, as for a barrier or a running maximum, unless corrections that
// stand clear of their noise show another. One above 1 only makes the bias look larger than it is.
double StepLevels::fall_per_level() const {
  std::vector<std::size_t> clear;  // from the finest
  for (std::size_t level = levels_.size(); level-- > 1 && clear.size() < bias_levels;) {
    if (size_of(levels_[level], -clear_errors) > levels_[level].rounding()) {
      clear.push_back(level);
    }
  }
  // The noise of both corrections is counted towards a faster fall, or if negative a slower one.
  const auto fall = [&](std::size_t from, std::size_t to, double std_errors) {
    return from == to
               ? 0
               : mp::pow(size_of(levels_[from], std_errors) / size_of(levels_[to], -std_errors),
                         1 / static_cast<double>(to - from));
  };
  const std::size_t last = levels_.size() - 1;
  double found = std::numbers::sqrt2;
  // Corrections often stay level for a while before they fall at their order's rate. The observed
  // fall is therefore used as soon as the last correction is likely to be more than noise.
  if (const std::size_t first = last - std::min(bias_levels, last) + 1;
      size_of(levels_[last], -likely_errors) > levels_[last].rounding()) {
    found = std::clamp(fall(first, last, 0), slowest_early_fall, found);
  }
  // Corrections that few paths carry, as of a far barrier, reach that rate late and are too noisy
  // to show it.
  if (levels_[last].is_thin()) {
    found = std::min(found, last < bias_levels ? slowest_early_fall : fastest_thin_fall);
  }
  if (clear.empty()) {
    return found;
  }
  // Finer corrections that are lost in their noise can still show a faster fall.
  found =
      std::clamp(std::max(fall(clear.back(), clear[0], -1), fall(clear[0], last, -2)), found, 2.0);
  if (clear[0] + 1 >= last) {
    for (std::size_t from = clear[0] - 1; from >= 1 && from + 2 >= clear[0]; --from) {
      found = std::min(found, fall(from, clear[0], likely_errors));
    }
  }
  return found;
}

// The last few corrections are each extrapolated to the finest level, and averaged with weights of
// one over their variance, which grows with the distance. Corrections of both signs can average to
// 0, so the result is never less than what either of the last two implies alone.
StepLevels::Bias StepLevels::bias() const {
  const double fall = fall_per_level();
  if (fall < slowest_converging_fall) {
    return {mp::infinity, 0};
  }
  const std::vector<double> variances = cautious_variances();
  const std::size_t last = levels_.size() - 1;
  const double rounding = std::max(levels_[last].rounding(), 1e-150);
  double weights = 0;
  double sum = 0;
  double noise = 0;
  double least = 0;
  double scale = 1;
  for (std::size_t back = 0; back < std::min(bias_levels, last); ++back, scale /= fall) {
    const StepLevel& level = levels_[last - back];
    // These are in units of the rounding, which keeps the weights within range.
    const double size = level.correction.mean * scale / rounding;
    const double error = std::sqrt(variances[last - back] / level.count) * scale / rounding;
    const double weight = 1 / (1 + error * error + static_cast<double>(back) * size * size / 16);
    weights += weight;
    sum += weight * size;
    noise += weight * error * (weight * error);
    least = back < 2 ? std::max(least, size_of(level, -2) * scale) : least;
  }
  return {std::max(std::abs(sum) / weights * rounding, least) / (fall - 1),
          std::sqrt(noise) / weights * rounding / (fall - 1)};
}

}  // namespace manypaths
