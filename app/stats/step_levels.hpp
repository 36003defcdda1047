// What the levels of a multilevel run say of one output. Level 0 has the output at the run's own
// steps. Each further level corrects that by the difference between paths at half the last level's
// step and the same Brownian paths at the whole of it.
#pragma once

#include "stats/estimates.hpp"

namespace manypaths {

// Its series are [level][scenario][column][correction, value at the level's step].
const Statistic* multilevel_statistic();

struct StepLevel {
  Estimate correction;
  double count;    // of the paths behind it
  double nonzero;  // among those
  Moments values;

  // Of one path's correction, with any gain from antithetic pairs.
  [[nodiscard]] double variance() const {
    return correction.std_error * correction.std_error * count;
  }

  [[nodiscard]] bool has_few_hits() const;
};

class StepLevels {
 public:
  StepLevels(const Design& design, const Estimates& estimates, std::size_t levels,
             std::size_t scenario, std::size_t column);

  [[nodiscard]] const std::vector<StepLevel>& all() const { return levels_; }
  [[nodiscard]] double mean() const;
  [[nodiscard]] double std_error() const;

  // The sum of the corrections that finer levels would add, if they go on falling as the last did.
  struct Bias {
    double size;
    double least;      // that the noise allows
    double std_error;  // from the finest level
  };
  [[nodiscard]] Bias bias() const;

  // The bias is taken to be falling until enough levels show otherwise.
  [[nodiscard]] bool is_bias_falling() const;

 private:
  [[nodiscard]] double fall_per_level() const;

  std::vector<StepLevel> levels_;
};

}  // namespace manypaths
