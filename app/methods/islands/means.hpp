// Estimates from what several islands report.
#pragma once

#include <span>
#include <vector>

namespace manypaths {

struct IslandMean {
  double mean;
  double std_error;  // NaN with fewer than two islands
  double count;
};

// It passes over NaN.
IslandMean mean_of_islands(std::span<const double> values);

// Returns the variance of the finite values, or 0 if there are fewer than two.
double variance_of_islands(std::span<const double> values);

// The logarithm of the mean of numbers that are given by their logarithms.
IslandMean log_mean_of_islands(std::span<const double> logs);

// The mean of estimates that are unbiased and at least 0, but skewed like a lognormal.
IslandMean skewed_mean_of_islands(std::span<const double> values);

// Kish's effective count of islands, for estimates of at least 0.
double effective_islands(std::span<const double> values);

}  // namespace manypaths
