// What the levels of a multilevel run say of one output. Level 0 has the output at the run's own
// steps. Each further level corrects that by the difference between paths at half the last level's
// step and the same Brownian paths at the whole of it.
#pragma once

#include "stats/estimates.hpp"

namespace manypaths {

// Its series are [level][scenario][column][correction, value at the level's step].
const Statistic* multilevel_statistic();

struct StepLevel {
  static StepLevel of(const Plan& plan, const Estimates& estimates, std::size_t level,
                      std::size_t scenario, std::size_t column);

  Estimate correction;
  double count;    // of the paths behind it
  double nonzero;  // among those
  double largest;  // in size
  Moments values;

  // Returns the variance of one path's correction, with any gain from antithetic pairs.
  [[nodiscard]] double variance() const {
    return correction.std_error * correction.std_error * count;
  }

  [[nodiscard]] bool has_few_hits() const;

  // Whether few paths carry the correction, though many may differ by rounding.
  [[nodiscard]] bool is_thin() const;

  // What rounding alone makes of the correction.
  [[nodiscard]] double rounding() const;
};

// Where a step is too long for the scheme, paths blow up, and an output varies far more than at
// the finest step. A variance that has overflowed counts too.
bool blows_up(double variance, double finest_variance);

// Coupled paths end ever closer together. Independent ones differ by twice the output's variance.
// `variances` are those of each level's correction.
bool is_uncoupled(std::span<const double> variances, double finest_value_variance);

class StepLevels {
 public:
  StepLevels(const Plan& plan, const Estimates& estimates, std::size_t levels, std::size_t scenario,
             std::size_t column);

  [[nodiscard]] const std::vector<StepLevel>& all() const { return levels_; }
  [[nodiscard]] double mean() const;
  [[nodiscard]] double std_error() const;

  // Each level's variance. One that few paths have shown may be far too low, so it gains three
  // hits of the size that nearby levels have seen, and falls by no more than a jump's does.
  [[nodiscard]] std::vector<double> cautious_variances() const;

  // The sum of the corrections that finer levels would add, if they go on falling as the last did.
  // It is infinite if they do not fall.
  struct Bias {
    double size;
    double std_error;  // from the noise of the last `bias_levels` corrections

    // A run ends when the size is small, which favours sizes that are too low by chance.
    [[nodiscard]] double with_noise() const { return size + std_error; }
  };
  static constexpr std::size_t bias_levels = 4;
  [[nodiscard]] Bias bias() const;

 private:
  [[nodiscard]] double fall_per_level() const;

  std::vector<StepLevel> levels_;
};

}  // namespace manypaths
