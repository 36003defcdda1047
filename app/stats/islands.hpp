// What each island of a filter or of splitting reports, and estimates from several of them.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "design/design.hpp"
#include "stats/island_records.hpp"

namespace manypaths {

struct IslandRecord {
  std::uint64_t number = 0;
  std::vector<double> values;  // [scenario][record_width]

  static auto fields(auto& self) { return std::tie(self.number, self.values); }
};

std::vector<double> quantile_levels(const Design& design);

// The numbers of one of a filter's observations, and all those of one island of one scenario.
std::size_t observation_width(const Design& design);
std::size_t record_width(const Design& design);

// One number of one scenario's records, from each island.
std::vector<double> across_islands(const Design& design, std::span<const IslandRecord> records,
                                   std::size_t scenario, std::size_t place);

struct IslandMean {
  double mean;
  double std_error;  // NaN with fewer than two islands
  double count;
};

// It passes over NaN.
IslandMean mean_of_islands(std::span<const double> values);

// Of the finite values; 0 if there are fewer than two.
double variance_of_islands(std::span<const double> values);

// The logarithm of the mean of numbers that are given by their logarithms.
IslandMean log_mean_of_islands(std::span<const double> logs);

// The mean of estimates that are unbiased and at least 0, but skewed like a lognormal.
IslandMean skewed_mean_of_islands(std::span<const double> values);

// Kish's effective count of islands, for estimates of at least 0.
double effective_islands(std::span<const double> values);

}  // namespace manypaths
