#include "stats/reduce.hpp"

#include <algorithm>
#include <array>

namespace manypaths {

Moments reduce_leaf(std::span<const double> values) {
  std::array<double, leaf_paths> padded;
  std::fill(std::ranges::copy(values, padded.begin()).out, padded.end(), mp::not_a_number());
  const auto for_each_value = [&](const auto& add) {
    for (int first = 0; first < leaf_paths; first += leaf_lanes) {
#pragma omp simd
      for (int lane = 0; lane < leaf_lanes; ++lane) {
        add(lane, padded[first + lane]);
      }
    }
  };
  const auto fold = [](double* lanes, const auto& operation) {
    for (int half = leaf_lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) {
        lanes[lane] = operation(lanes[lane], lanes[lane + half]);
      }
    }
  };
  LeafSums<leaf_lanes> sums;
  for_each_value([&](int lane, double value) { sums.add_value(lane, value); });
  sums.fold_values(fold);
  const double centre = sums.centre();
  for_each_value([&](int lane, double value) { sums.add_deviation(lane, value, centre); });
  return sums.fold_deviations(fold);
}

void TreeMerger::add(const Moments& subtree) {
  Moments merged = subtree;
  for (std::uint64_t bits = added_++; bits % 2 == 1; bits /= 2) {
    merged = merge(pending_.back(), merged);
    pending_.pop_back();
  }
  pending_.push_back(merged);
}

Moments TreeMerger::root() const {
  Moments merged;
  for (auto subtree = pending_.rbegin(); subtree != pending_.rend(); ++subtree) {
    merged = merge(*subtree, merged);
  }
  return merged;
}

}  // namespace manypaths
