#include "stats/reduce.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/numbers.hpp"
#include "core/wide_vectors.hpp"

namespace manypaths {
namespace {

constexpr auto fold = [](double* lanes, const auto& operation) {
  for (int half = leaf_lanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) {
      lanes[lane] = operation(lanes[lane], lanes[lane + half]);
    }
  }
};

// `values` fills whole rows of lanes.
Moments reduce_rows(std::span<const double> values, std::span<const double> weights) {
  const auto for_each_value = [&](const auto& add) {
    for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
#pragma omp simd
      for (int lane = 0; lane < leaf_lanes; ++lane) {
        add(lane, values[row + lane], weights[row + lane]);
      }
    }
  };
  LeafSums<leaf_lanes> sums;
  for_each_value(
      [&](int lane, double value, double weight) { sums.add_value(lane, value, weight); });
  sums.fold_values(fold);
  const double centre = sums.centre();
  for_each_value([&](int lane, double value, double weight) {
    sums.add_deviation(lane, value, weight, centre);
  });
  return sums.fold_deviations(fold);
}

using Four [[gnu::vector_size(32)]] = double;
using FourCounts [[gnu::vector_size(32)]] = std::int64_t;
constexpr std::size_t fours = leaf_lanes / 4;  // in a row of lanes

// The sum of a row's lanes, in the order of `fold`.
double total(Four (&lanes)[fours]) {
  for (std::size_t half = fours / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) {
      lanes[i] += lanes[i + half];
    }
  }
  return (lanes[0][0] + lanes[0][2]) + (lanes[0][1] + lanes[0][3]);
}

// The first pass of reduce_finite_rows. Only the sum depends on the order of the values.
LeafSums<1> sum_finite_rows(std::span<const double> values) {
  Four sum[fours]{};
  Four min[2]{Four{} + mp::infinity, Four{} + mp::infinity};
  Four max[2]{-min[0], -min[0]};
  FourCounts nonzero{};
  for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
    MP_UNROLL
    for (std::size_t i = 0; i < fours; ++i) {
      Four x;
      std::memcpy(&x, &values[row + 4 * i], sizeof x);
      sum[i] += x;
      min[i % 2] = min[i % 2] < x ? min[i % 2] : x;
      max[i % 2] = max[i % 2] > x ? max[i % 2] : x;
      nonzero -= x != 0;
    }
  }
  LeafSums<1> sums;
  sums.count[0] = sums.weights[0] = static_cast<double>(values.size());
  sums.sum[0] = total(sum);
  for (int lane = 0; lane < 4; ++lane) {
    sums.nonzero[0] += static_cast<double>(nonzero[lane]);
    sums.min[0] = smaller(sums.min[0], smaller(min[0][lane], min[1][lane]) + 0.0);
    sums.max[0] = larger(sums.max[0], larger(max[0][lane], max[1][lane]) + 0.0);
  }
  return sums;
}

// reduce_rows for weights of 1, with few enough sums to keep them in registers. It gives the same
// bits if all values are finite, and otherwise squares that are not finite.
Moments reduce_finite_rows(std::span<const double> values) {
  LeafSums<1> sums = sum_finite_rows(values);
  const double centre = sums.centre();
  Four deviations[fours]{};
  Four squares[fours]{};
  MP_UNROLL
  for (std::size_t first = 0; first < fours; first += fours / 2) {
    for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
      MP_UNROLL
      for (std::size_t i = first; i < first + fours / 2; ++i) {
        Four x;
        std::memcpy(&x, &values[row + 4 * i], sizeof x);
        deviations[i] += x - centre;
        squares[i] += (x - centre) * (x - centre);
      }
    }
  }
  sums.deviations[0] = total(deviations);
  sums.squares[0] = total(squares);
  return sums.fold_deviations([](double* /*folded*/, const auto& /*operation*/) {});
}

// The usual leaf is read in place, and taken to be finite until its result says otherwise.
Moments reduce_items(const Series& series, std::uint64_t first, std::uint64_t count) {
  if (series.is_plain() && count % leaf_lanes == 0) {
    const Moments moments = reduce_finite_rows({series.a + first, count});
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
  return reduce_rows(values, weights);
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
