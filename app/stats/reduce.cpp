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
using Eight [[gnu::vector_size(64)]] = double;

// reduce_rows for weights of 1, with its sums in vector registers of this type. It gives
// the same bits if all values are finite, and otherwise squares that are not finite.
template <class Vector>
class FiniteRows {
 public:
  static Moments reduce(std::span<const double> values) {
    LeafSums<1> sums = add_values(values);
    add_deviations(values, sums);
    return sums.fold_deviations([](double* /*folded*/, const auto& /*operation*/) {});
  }

 private:
  static constexpr std::size_t width = sizeof(Vector) / sizeof(double);
  static constexpr std::size_t vectors = leaf_lanes / width;  // in a row of lanes

  // The sum of a row's lanes, in the order of `fold`.
  static double total(Vector (&lanes)[vectors]) {
    MP_UNROLL
    for (std::size_t half = vectors / 2; half > 0; half /= 2) {
      MP_UNROLL
      for (std::size_t i = 0; i < half; ++i) {
        lanes[i] += lanes[i + half];
      }
    }
    double rest[width];
    std::memcpy(rest, &lanes[0], sizeof rest);
    MP_UNROLL
    for (std::size_t half = width / 2; half > 0; half /= 2) {
      MP_UNROLL
      for (std::size_t i = 0; i < half; ++i) {
        rest[i] += rest[i + half];
      }
    }
    return rest[0];
  }

  // Only the sum depends on the order of the values.
  static LeafSums<1> add_values(std::span<const double> values) {
    Vector sum[vectors]{};
    Vector min[2]{Vector{} + mp::infinity, Vector{} + mp::infinity};
    Vector max[2]{-min[0], -min[0]};
    decltype(Vector{} != 0) nonzero{};
    for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
      MP_UNROLL
      for (std::size_t i = 0; i < vectors; ++i) {
        Vector x;
        std::memcpy(&x, &values[row + width * i], sizeof x);
        sum[i] += x;
        min[i % 2] = min[i % 2] < x ? min[i % 2] : x;
        max[i % 2] = max[i % 2] > x ? max[i % 2] : x;
        nonzero -= x != 0;
      }
    }
    LeafSums<1> sums;
    sums.count[0] = sums.weights[0] = static_cast<double>(values.size());
    sums.sum[0] = total(sum);
    for (std::size_t lane = 0; lane < width; ++lane) {
      sums.nonzero[0] += static_cast<double>(nonzero[lane]);
      sums.min[0] = smaller(sums.min[0], smaller(min[0][lane], min[1][lane]) + 0.0);
      sums.max[0] = larger(sums.max[0], larger(max[0][lane], max[1][lane]) + 0.0);
    }
    return sums;
  }

  static void add_deviations(std::span<const double> values, LeafSums<1>& sums) {
    const double centre = sums.centre();
    Vector deviations[vectors]{};
    Vector squares[vectors]{};
    for (std::size_t row = 0; row < values.size(); row += leaf_lanes) {
      MP_UNROLL
      for (std::size_t i = 0; i < vectors; ++i) {
        const double* place = &values[row + width * i];
        // The next leaf usually follows this one, and arrives from memory meanwhile.
        __builtin_prefetch(place + values.size(), 0, 2);
        Vector x;
        std::memcpy(&x, place, sizeof x);
        deviations[i] += x - centre;
        squares[i] += (x - centre) * (x - centre);
      }
    }
    sums.deviations[0] = total(deviations);
    sums.squares[0] = total(squares);
  }
};

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx512f,avx512dq")]] Moments reduce_with_avx512(
    std::span<const double> values) {
  return FiniteRows<Eight>::reduce(values);
}
#endif

Moments reduce_finite_rows(std::span<const double> values) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq")) {
    return reduce_with_avx512(values);
  }
#endif
  return FiniteRows<Four>::reduce(values);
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
