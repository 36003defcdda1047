#include "stats/reduce.hpp"

#include <algorithm>
#include <vector>

#include "core/numbers.hpp"
#include "core/wide_vectors.hpp"

namespace manypaths {
namespace {

// `values` fills whole rows of lanes.
template <bool AllFinite>
Moments reduce_rows(std::span<const double> values, const auto& weight_at) {
  const auto for_each_value = [&](const auto& add) {
    for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
#pragma omp simd
      for (int lane = 0; lane < leaf_lanes; ++lane) {
        add(lane, values[row + lane], weight_at(row + lane));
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
  LeafSums<leaf_lanes, AllFinite> sums;
  for_each_value(
      [&](int lane, double value, double weight) { sums.add_value(lane, value, weight); });
  sums.fold_values(fold);
  const double centre = sums.centre();
  for_each_value([&](int lane, double value, double weight) {
    sums.add_deviation(lane, value, weight, centre);
  });
  return sums.fold_deviations(fold);
}

// The usual leaf is read in place, and taken to be finite until its result says otherwise.
Moments reduce_items(const Series& series, std::uint64_t first, std::uint64_t count) {
  if (series.is_plain() && count % leaf_lanes == 0) {
    const Moments moments =
        reduce_rows<true>({series.a + first, count}, [](std::size_t /*i*/) { return 1.0; });
    if (mp::is_finite(moments.squares)) {
      return moments;
    }
  }
  std::vector<double> values(divide_up(count, leaf_lanes) * leaf_lanes, mp::not_a_number());
  std::vector<double> weights(values.size());
  for (std::uint64_t i = 0; i < count; ++i) {
    const WeightedValue item = series[first + i];
    values[i] = item.value;
    weights[i] = item.weight;
  }
  return reduce_rows<false>(values, [&](std::size_t i) { return weights[i]; });
}

}  // namespace

Moments reduce_leaf(const Series& series, std::uint64_t first, std::uint64_t count) {
  const std::uint64_t begin = std::max(first, series.begin);
  const std::uint64_t end = std::min(first + count, series.end);
  Moments moments;
  if (begin < end) {
    with_wide_vectors([&] { moments = reduce_items(series, begin, end - begin); });
  }
  return moments;
}

Moments merge_leaves(std::span<Moments> leaves) {
  for (std::size_t gap = 1; gap < leaves.size(); gap *= 2) {
    for (std::size_t i = 0; i + gap < leaves.size(); i += 2 * gap) {
      leaves[i] = merge(leaves[i], leaves[i + gap]);
    }
  }
  return leaves[0];
}

}  // namespace manypaths
