// Where the sums of a run's statistics lie among all the series that it reduces.
//
// An output slot is one column of one scenario at one stage, which is an observation time or the
// end. First come the slots, each with the series that the statistics want of a slot; then those of
// the whole run; then those of each scenario. A series with sample units is followed by one series
// for groups of paths, or one for each block or each of Sobol's replicates.
#pragma once

#include "stats/statistic.hpp"

namespace manypaths {

// The most series of a run, which then take about 2 GB.
inline constexpr std::size_t max_series = 2'000'000;

class SeriesLayout {
 public:
  // It keeps a reference to the plan.
  explicit SeriesLayout(const Plan& plan);

  // The stage after the last observation time.
  [[nodiscard]] std::size_t final_stage() const { return times_; }

  // The plan's columns that have slots at this stage.
  [[nodiscard]] const std::vector<std::size_t>& columns_at(std::size_t stage) const {
    return stage == times_ ? all_ : observed_;
  }

  // `nth` counts among columns_at(stage).
  [[nodiscard]] std::size_t slot(std::size_t stage, std::size_t scenario, std::size_t nth) const {
    return stage * scenarios_ * observed_.size() + scenario * columns_at(stage).size() + nth;
  }
  [[nodiscard]] std::size_t slots() const { return slot(times_, scenarios_, 0); }

  [[nodiscard]] bool needs_pilot() const { return pilot_ != Pilot::none; }
  [[nodiscard]] const std::vector<double>& pilot_probabilities() const {
    return pilot_probabilities_;
  }

  // The slot of the weights that go with this one's values, if there are any.
  [[nodiscard]] std::optional<std::size_t> weight_slot(std::size_t of) const;

  // The words of one histogram, and those of all; 0 if nothing is counted.
  [[nodiscard]] std::size_t slot_cells() const {
    return std::size_t{histogram_cells} * (plan_.outputs.weight.empty() ? 1 : 1 + weight_limbs);
  }
  [[nodiscard]] std::size_t cells() const {
    return pilot_ == Pilot::counts ? slots() * slot_cells() : 0;
  }

  // The place of a statistic's series number `i` at a slot, at a scenario, or at site 0 of the
  // run.
  [[nodiscard]] std::size_t index(const Statistic& statistic, std::size_t site,
                                  std::size_t i = 0) const;

  // Returns the series of a slot's own values, which come first.
  [[nodiscard]] std::size_t values(std::size_t slot) const { return slot * widths_[0]; }

  // How many series of sample units follow one that has them: 0, 1, or 32.
  [[nodiscard]] std::size_t unit_series() const { return unit_series_; }

  [[nodiscard]] std::size_t size() const { return starts_[3]; }

  // For each series, whether a layout with fewer of some statistics' sums has it too.
  [[nodiscard]] std::vector<bool> shared_with(const SeriesLayout& smaller) const;

  // Appends a stage's series in the order above. `batch.grids` are those of all stages.
  void add_series(std::size_t stage, BatchValues batch, std::vector<Series>& series) const;

 private:
  struct Block {
    const Statistic* statistic;
    Sums sums;
    std::size_t offset;  // within a site's series
    std::size_t stride;  // from one of its series to the next
  };

  void add_site(Sums::Site kind, const BatchValues& batch, SumSite site,
                std::vector<Series>& series) const;

  const Plan& plan_;
  std::size_t times_;
  std::size_t scenarios_;
  std::size_t unit_series_;
  std::vector<std::size_t> all_;
  std::vector<std::size_t> observed_;
  Pilot pilot_ = Pilot::none;
  std::vector<double> pilot_probabilities_;
  std::vector<Block> blocks_;
  std::array<std::size_t, 3> widths_{};  // the series of one site, by its kind
  std::array<std::size_t, 4> starts_{};  // of each kind's series, and their end
};

}  // namespace manypaths
