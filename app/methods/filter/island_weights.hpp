// Filtered estimates from the islands of a particle filter.
//
// Each island normalises its own weights, which biases its estimates by about 1 / particles. Many
// small islands therefore agree on a wrong number. Weighting each island by its likelihood removes
// that bias, but adds noise with every observation that the likelihood spans, while the filter
// forgets old observations. So the islands count equally unless weights change the estimate by
// more than chance, and the weights go back only as far as they do that.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "methods/islands/means.hpp"

namespace manypaths {

class IslandWeights {
 public:
  explicit IslandWeights(std::size_t islands) : totals_{std::vector<double>(islands)} {}

  // Adds the next observation, with its log-likelihood on each island.
  void observe(std::span<const double> log_likelihoods);

  // Each island's log-likelihood of all observations so far.
  [[nodiscard]] const std::vector<double>& logs() const { return totals_.back(); }

  struct Estimate : IslandMean {
    std::span<const double> weights;  // that it used; empty if the islands count equally
  };

  // Combines the islands' own estimates, at the latest observation. It passes over NaN.
  [[nodiscard]] Estimate estimate(std::span<const double> values) const;

 private:
  std::deque<std::vector<double>> totals_;    // logs() after each observation, from none on
  std::vector<std::vector<double>> weights_;  // by the last 1, 2, 4, ... observations
};

// The mean under these weights, with its standard error and the islands' effective count.
IslandMean weighted_mean_of_islands(std::span<const double> values,
                                    std::span<const double> weights);

}  // namespace manypaths
