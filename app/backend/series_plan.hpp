// Which series a run reduces, and where each one's moments lie among all of them.
//
// A probe is one column of one scenario at one stage: an observation time, or the end. It has a
// series for its values, then those for its sample units, and one a tail level. The units need one
// series for groups of paths, one for each replicate of Sobol, and otherwise none.
//
// After the probes come the differences from scenario 0; the products for the covariance; and for
// each scenario its contrasts, sensitivities and step differences. All but the products have units.
#pragma once

#include <functional>
#include <vector>

#include "plugin/design.hpp"
#include "stats/distribution.hpp"

namespace manypaths {

class SeriesPlan {
 public:
  explicit SeriesPlan(const Design& design);

  // The stage after the last observation time.
  [[nodiscard]] std::size_t final_stage() const { return times_; }

  // The design's columns that have probes at this stage.
  [[nodiscard]] const std::vector<std::size_t>& columns_at(std::size_t stage) const {
    return stage == times_ ? all_ : observed_;
  }

  // `nth` counts among columns_at(stage).
  [[nodiscard]] std::size_t probe(std::size_t stage, std::size_t scenario, std::size_t nth) const {
    return stage * scenarios_ * observed_.size() + scenario * columns_at(stage).size() + nth;
  }
  [[nodiscard]] std::size_t probes() const { return probe(times_, scenarios_, 0); }
  [[nodiscard]] std::size_t cells() const {
    return design_.statistics.histograms ? probes() * histogram_cells : 0;
  }

  [[nodiscard]] std::size_t values(std::size_t probe) const { return probe * (kinds_ + tails_); }
  [[nodiscard]] std::size_t tail(std::size_t probe, std::size_t level) const {
    return values(probe) + kinds_ + level;
  }
  [[nodiscard]] std::size_t difference(std::size_t scenario, std::size_t column) const {
    return values(probes()) + ((scenario - 1) * all_.size() + column) * kinds_;
  }

  // They follow their series.
  [[nodiscard]] std::size_t unit_series() const { return kinds_ - 1; }

  // For column >= other.
  [[nodiscard]] std::size_t product(std::size_t scenario, std::size_t column,
                                    std::size_t other) const {
    return difference(scenarios_, 0) + scenario * pairs_ + column * (column + 1) / 2 + other;
  }

  // One column less another, for two that meet among an output and its controls.
  [[nodiscard]] std::size_t contrast(std::size_t scenario, std::size_t column,
                                     std::size_t other) const;
  [[nodiscard]] std::size_t sensitivity(std::size_t scenario, std::size_t column,
                                        std::size_t index) const {
    return extra(scenario, contrasts_.size() + index * all_.size() + column);
  }
  [[nodiscard]] std::size_t step_difference(std::size_t scenario, std::size_t column) const {
    return sensitivity(scenario, column, design_.estimator.sensitivities.size());
  }

  [[nodiscard]] std::size_t size() const {
    return design_.statistics.any ? extra(scenarios_, 0) : 0;
  }

  // Where a column of a scenario lies, at the stage in hand. In a leg with derivatives, it is the
  // derivative.
  using Locate =
      std::function<const double*(std::size_t leg, std::size_t scenario, std::size_t column)>;

  // Appends a stage's series, in the order above. `outlines` has one entry a probe, if there was a
  // pilot.
  void add_series(std::size_t stage, const Locate& locate, std::span<const Outline> outlines,
                  std::vector<Series>& series) const;

  // The same for what follows the final stage's. `spans` are Simulation::difference_spans.
  void add_extras(const Locate& locate, std::span<const double> spans,
                  std::vector<Series>& series) const;

 private:
  [[nodiscard]] std::size_t extra(std::size_t scenario, std::size_t index) const {
    return product(scenarios_, 0, 0) + (scenario * extras_ + index) * kinds_;
  }
  void add_with_units(Series one, std::vector<Series>& series) const;
  void add_pairs(const Locate& locate, std::span<const Outline> outlines,
                 std::vector<Series>& series) const;

  const Design& design_;
  std::size_t times_;
  std::size_t scenarios_;
  std::size_t kinds_;
  std::size_t tails_;
  std::size_t pairs_;
  std::vector<std::size_t> all_;
  std::vector<std::size_t> observed_;
  std::vector<std::pair<std::size_t, std::size_t>> contrasts_;  // sorted, the lower column first
  std::size_t extras_ = 0;                                      // of one scenario
};

}  // namespace manypaths
