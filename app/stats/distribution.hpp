// Quantiles, tail means and histograms, from integer counts over edges that a pilot run chose.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stats/series.hpp"

namespace manypaths {

inline constexpr std::uint64_t pilot_paths = 16384;
inline constexpr std::size_t histogram_bins = 64;

// What the pilot saw of one series.
struct HistogramGrid {
  std::vector<double> edges;      // every 16th value, more in the tails, and the bounds of the bins
  std::vector<double> bins;       // histogram_bins + 1 bounds, evenly spaced
  std::vector<double> quantiles;  // the pilot's quantile at each of the levels that were asked for
  double centre = 0;              // its mean
  bool whole = false;             // whether it saw only whole numbers

  static auto fields(auto& self) {
    return std::tie(self.edges, self.bins, self.quantiles, self.centre, self.whole);
  }
};

HistogramGrid make_grid(std::vector<double> sample, std::span<const double> levels);

// All of a run's values of one series. Within a cell they are taken to be evenly spread.
class Distribution {
 public:
  // `all_paths` are those that the pilot stood for, with failed ones and those of other shards.
  Distribution(const HistogramGrid& grid, std::span<const std::uint64_t> counts,
               const Moments& moments, std::uint64_t all_paths);

  // The least x with a share `level` of the values at or below it. NaN if it lies where the pilot
  // has left the edges too far apart.
  [[nodiscard]] double quantile(double level) const;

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
    double count;
    bool is_unforeseen;  // it lies beyond all edges, or holds far more than the pilot said
  };

  [[nodiscard]] double mean_excess(double threshold, bool above) const;

  // How far the values of the cells between two points could be moved, in sum.
  [[nodiscard]] double slack_between(double one, double other) const;

  const HistogramGrid& grid_;
  std::vector<Cell> cells_;  // those that hold anything
  double count_;
  bool whole_;
};

}  // namespace manypaths
