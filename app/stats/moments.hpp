// The arithmetic of the reduction, shared by the CPU and the GPU so that they give the same bits.
//
// A leaf is 1024 consecutive paths of the run (plan/parts.hpp has the rule for replicates). Lane j
// of 32 takes values j, j + 32, ... in order; then lane j absorbs lane j + 16, j + 8 and so on. A
// first pass finds a centre, and a second the deviations from it. Leaves merge pairwise in one
// binary tree. Values that are not finite are passed over, and merging with nothing changes
// nothing.
#pragma once

#include <manypaths/math/basic.hpp>

#include <cstdint>
#include <tuple>

#include "core/range.hpp"

namespace manypaths {

inline constexpr int leaf_lanes = 32;

struct Moments {
  std::uint64_t count = 0;
  std::uint64_t nonzero = 0;
  double weight = 0;  // of the values in the next three; the count, unless they are groups' means
  // The mean is the sum of these two, so that a mean far above the spread costs no accuracy.
  double mean_high = 0;
  double mean_low = 0;
  double squares = 0;  // the sum of squared deviations from the mean
  double min = mp::infinity;
  double max = -mp::infinity;

  bool operator==(const Moments&) const = default;
  static auto fields(auto& self) {
    return std::tie(self.count, self.nonzero, self.weight, self.mean_high, self.mean_low,
                    self.squares, self.min, self.max);
  }
};

MP_FN double smaller(double a, double b) { return a < b ? a : b; }
MP_FN double larger(double a, double b) { return a > b ? a : b; }

MP_FN double mean_gap(const Moments& from, const Moments& to) {
  return (to.mean_high - from.mean_high) + (to.mean_low - from.mean_low);
}

// Chan, Golub and LeVeque's pairwise update.
MP_FN Moments merge(const Moments& a, const Moments& b) {
  if (a.count == 0 || b.count == 0) {
    return a.count == 0 ? b : a;
  }
  const double share = b.weight / (a.weight + b.weight);
  const double gap = mean_gap(a, b);
  const auto [high, low] = mp::detail::exact_sum(a.mean_high, a.mean_low + gap * share);
  return {a.count + b.count,
          a.nonzero + b.nonzero,
          a.weight + b.weight,
          high,
          low,
          a.squares + b.squares + gap * gap * (a.weight * share),
          smaller(a.min, b.min),
          larger(a.max, b.max)};
}

// The sums of a leaf's lanes: all 32 on a CPU, and one a thread on a GPU.
// AllFinite skips the tests, and gives the same bits or else squares that are not finite.
template <int Lanes, bool AllFinite = false>
struct LeafSums {
  double count[Lanes]{};
  double nonzero[Lanes]{};
  double weights[Lanes]{};
  double sum[Lanes]{};
  double min[Lanes]{};
  double max[Lanes]{};
  double deviations[Lanes]{};
  double squares[Lanes]{};

  MP_FN LeafSums() {
    for (int lane = 0; lane < Lanes; ++lane) {
      min[lane] = mp::infinity;
      max[lane] = -mp::infinity;
    }
  }

  MP_FN void add_value(int lane, double value, double weight) {
    const bool finite = AllFinite || mp::is_finite(value);
    const double x = finite ? value + 0.0 : 0;  // -0 becomes 0, so that the order cannot matter
    count[lane] += finite ? 1 : 0;
    nonzero[lane] += x != 0 ? 1 : 0;
    weights[lane] += finite ? weight : 0;
    sum[lane] += weight * x;
    min[lane] = smaller(min[lane], finite ? x : mp::infinity);
    max[lane] = larger(max[lane], finite ? x : -mp::infinity);
  }

  // `fold(lanes, operation)` leaves the result of the tree over all 32 lanes in lanes[0].
  MP_FN void fold_values(const auto& fold) {
    const auto add = [](double a, double b) { return a + b; };
    fold(count, add);
    fold(nonzero, add);
    fold(weights, add);
    fold(sum, add);
    fold(min, [](double a, double b) { return smaller(a, b); });
    fold(max, [](double a, double b) { return larger(a, b); });
  }

  // Held within the values, so that a constant has a variance of exactly 0.
  [[nodiscard]] MP_FN double centre() const {
    return mp::detail::clamp(sum[0] / weights[0], min[0], max[0]);
  }

  MP_FN void add_deviation(int lane, double value, double weight, double from) {
    const double deviation = AllFinite || mp::is_finite(value) ? value - from : 0;
    deviations[lane] += weight * deviation;
    squares[lane] += weight * deviation * deviation;
  }

  MP_FN Moments fold_deviations(const auto& fold) {
    const auto add = [](double a, double b) { return a + b; };
    fold(deviations, add);
    fold(squares, add);
    if (count[0] == 0) {
      return {};
    }
    const double shift = deviations[0] / weights[0];
    return {static_cast<std::uint64_t>(count[0]),
            static_cast<std::uint64_t>(nonzero[0]),
            weights[0],
            centre(),
            shift,
            mp::max(squares[0] - shift * deviations[0], 0),
            min[0],
            max[0]};
  }
};

}  // namespace manypaths
