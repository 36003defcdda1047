// Quantiles, tail means and histograms, from integer counts over edges that a pilot run chose.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/plan.hpp"
#include "stats/series.hpp"

namespace manypaths {

inline constexpr std::size_t histogram_bins = 64;

// What the pilot saw of one series.
struct HistogramGrid {
  std::vector<double> edges;      // every 16th value, more in the tails, and the bounds of the bins
  std::vector<double> bins;       // histogram_bins + 1 bounds, evenly spaced
  std::vector<double> quantiles;  // the pilot's quantile at each of the levels that were asked for
  // Under weights, those are followed by the share beyond each, and then by the mean excess over
  // each.
  double centre = 0;   // its mean
  bool whole = false;  // whether it saw only whole numbers

  static auto fields(auto& self) {
    return std::tie(self.edges, self.bins, self.quantiles, self.centre, self.whole);
  }
};

HistogramGrid make_grid(std::vector<double> sample, std::span<const double> levels);

// Replaces the grid's quantiles with weighted ones.
void weigh_grid(HistogramGrid& grid, std::span<const double> sample,
                std::span<const double> weights, std::span<const double> levels,
                bool likelihood_ratio);

// Whether the tail beyond a level lies above it, and the share of the distribution that it holds.
inline bool tail_is_above(double level) { return level >= 0.5; }
inline double tail_share(double level) { return tail_is_above(level) ? 1 - level : level; }

// All of a run's values of one series. Within a cell they are taken to be evenly spread.
class Distribution {
 public:
  // The plan's paths are those that the pilot stood for, with failed ones and those of other
  // shards. `counts` may go on with the cells' weights, and `weights` are then their moments.
  Distribution(const HistogramGrid& grid, std::span<const std::uint64_t> counts,
               const Moments& moments, const Plan& plan, const Moments* weights = nullptr);

  // What shares are of: the count of the values, or the sum of their weights. It is NaN if a weight
  // is negative, or all are beyond the range of a float.
  [[nodiscard]] double total() const { return total_; }

  // The least x with a share `level` of the values at or below it. NaN if it lies where the pilot
  // has left the edges too far apart.
  [[nodiscard]] double quantile(double level) const {
    return quantile(level, tail_is_above(level));
  }

  // Likelihood ratios need not add up to the total, so it matters from which end they are counted.
  [[nodiscard]] double quantile(double level, bool from_above) const;

  // About how far that quantile is off because the values in its cell are not evenly spread.
  [[nodiscard]] double interpolation_error(double level) const;

  // The variance of a level that no design of the paths removes: that of a count which is off by a
  // path or two, and of the values' places within their cell.
  [[nodiscard]] double least_level_variance(double level) const;

  // How many paths lie at or beyond a level's quantile, on its nearer side, whatever their weights.
  [[nodiscard]] double paths_beyond(double level) const;

  // The largest value, or the smallest.
  [[nodiscard]] double extreme(bool above) const {
    return above ? cells_.back().high : cells_.front().low;
  }

  // The mean of the distance beyond a threshold to the power 0, 1 or 2, where a value that is not
  // beyond it counts as 0.
  [[nodiscard]] double excess_moment(double threshold, bool above, int power) const;

  // The mean of the values beyond that quantile, on its nearer side. `excess` is the exact mean
  // distance beyond the pilot's quantile `centre`; the cells only carry it on to the run's own,
  // unless that lies so far out that they alone are the more exact.
  [[nodiscard]] double tail_mean(double level, double centre, double excess) const;

  // The outer bins stretch to the smallest and the largest value. A bin includes its lower bound.
  [[nodiscard]] std::vector<double> bin_bounds() const;
  [[nodiscard]] std::vector<double> bin_counts() const;

 private:
  struct Cell {
    double low;
    double high;
    double count;  // or weight
    double paths;
    bool is_unforeseen;  // it lies beyond all edges, or holds far more than the pilot said
  };

  // The cell that holds a level, and the weight within it below that level; null if none does.
  [[nodiscard]] std::pair<const Cell*, double> locate(double level, bool from_above) const;

  // How far the values of the cells between two points could be moved, in sum.
  [[nodiscard]] double slack_between(double one, double other) const;

  const HistogramGrid& grid_;
  std::vector<Cell> cells_;  // those that hold anything
  double total_;
  double missing_ = 0;  // from the cells' sum to the total
  bool whole_;
};

}  // namespace manypaths
