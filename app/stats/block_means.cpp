#include "stats/block_means.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace manypaths {
namespace {

std::vector<double> deviations(const Moments& all, std::span<const Moments> blocks) {
  const auto filled = std::ranges::count_if(blocks, &Moments::count);
  std::vector<double> found;
  for (const Moments& block : blocks) {
    if (block.count > 0) {
      found.push_back(mean_gap(all, block) * block.weight / all.weight *
                      static_cast<double>(filled));
    }
  }
  return found;
}

// The sum of the products of each value with the one `lag` places later.
double lagged_products(std::span<const double> values, std::size_t lag) {
  const auto later = values.subspan(lag);
  return std::inner_product(later.begin(), later.end(), values.begin(), 0.0);
}

}  // namespace

Moments block_units(const Moments& all, std::span<const Moments> blocks) {
  const std::vector<double> gaps = deviations(all, blocks);
  return {.count = gaps.size(), .squares = lagged_products(gaps, 0)};
}

// The blocks are taken for a first-order autoregression. Its sample correlation is too low by
// (1 + 3 correlation) / count (Kendall, 1954). Few blocks say too little of it.
double autocorrelation_time(const Moments& all, std::span<const Moments> blocks) {
  const std::vector<double> gaps = deviations(all, blocks);
  const double squares = lagged_products(gaps, 0);
  const auto count = static_cast<double>(gaps.size());
  if (count < 20 || !(squares > 0)) {
    return 1;
  }
  const double seen = lagged_products(gaps, 1) / squares;
  const double correlation = std::clamp(seen + (1 + 3 * seen) / count, 0.0, 0.99);
  return (1 + correlation) / (1 - correlation);
}

}  // namespace manypaths
