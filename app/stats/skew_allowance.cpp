#include "stats/skew_allowance.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math.hpp>

#include "stats/warnings.hpp"

namespace manypaths {

double skew_allowance(double hits, double largest_share) {
  if (hits >= enough_values && largest_share < dominant_share) {
    return 1;
  }
  if (hits < fewest_hits) {
    return mp::not_a_number();
  }
  // This is 1 if all hits have one size, and grows with the weight of their tail.
  const double unevenness = std::sqrt(std::max(1.0, largest_share * hits));
  return std::sqrt(1 + 3 * largest_share * unevenness + 16 / (hits * hits));
}

double skew_allowance(const Moments& values) {
  if (!(values.min < values.max) || !std::isnormal(values.squares)) {
    return 1;
  }
  const auto count = static_cast<double>(values.count);
  const double variance = values.squares / values.weight;
  const double below = (values.mean_high - values.min) + values.mean_low;
  const double above = (values.max - values.mean_high) - values.mean_low;
  const auto [near, far] = std::minmax(below, above);
  const double hits = count / (1 + variance / near / near);
  const double share = far / variance * far / count;
  // A small sample never has few hits for its size, so there the long tail alone shows the skew.
  if (4 * hits < count || (hits >= fewest_hits && hits < 20 && far > 3 * near)) {
    return skew_allowance(hits, share);
  }
  // Rare values of both signs lie away from both extremes.
  const auto nonzero = static_cast<double>(values.nonzero);
  return nonzero < enough_values && 4 * nonzero < count ? skew_allowance(nonzero, share) : 1;
}

double replicate_allowance(const Moments& values, std::span<const Moments> replicates) {
  const double far = std::max(values.max - values.mean_high, values.mean_high - values.min);
  // The farthest of n normal values lies about sqrt(2 log n) standard deviations out.
  const double normal_reach =
      std::sqrt(2 * mp::log(values.weight) * values.squares / values.weight);
  if (!(far > 2.5 * normal_reach)) {
    return 1;
  }
  double count = 0;
  double squares = 0;
  double cubes = 0;
  for (const Moments& replicate : replicates) {
    const double gap = replicate.count > 0 ? mean_gap(values, replicate) / far : 0;
    count += replicate.count > 0 ? 1 : 0;
    squares += gap * gap;
    cubes += gap * gap * gap;
  }
  const double skewness_squared = count * cubes * cubes / (squares * squares * squares);
  return skewness_squared > 0.6 ? std::sqrt(1 + 10 * skewness_squared / count) : 1;
}

}  // namespace manypaths
