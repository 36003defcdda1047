// Scoring into a mesh. A weight is rounded to a whole number of units and added to an integer of
// 128 bits, so the order of the scores changes no bit.
#pragma once

#include <manypaths/abi.h>

#include <manypaths/detail/model/score_groups.hpp>
#include <manypaths/math/basic.hpp>
#include <type_traits>

namespace mp::detail {

// A weight of fewer units can lose over 2^-10 of itself to rounding, so it counts as
// MP_SUM_ROUNDED.
inline constexpr double fewest_ordinary_units = 512;

MP_FN std::uint32_t group_of(const mp_scores& tallies, std::uint64_t path) {
  return score_group(path & tallies.path_mask, tallies.unit, tallies.is_shuffled != 0);
}

MP_FN std::uint64_t* group_words(const mp_scores& tallies, std::uint64_t scenario,
                                 std::uint32_t group) {
  return tallies.words + (scenario * MP_SCORE_GROUPS + group) * 2 * tallies.sums;
}

// The words of a path's group, or null if nothing is scored.
MP_FN std::uint64_t* tally_words(const mp_scores& tallies, std::uint64_t scenario,
                                 std::uint64_t path) {
  return tallies.words == nullptr ? nullptr
                                  : group_words(tallies, scenario, group_of(tallies, path));
}

MP_FN std::int64_t nearest_integer(double x) {
#ifdef __CUDA_ARCH__
  return __double2ll_rn(x);
#else
  return __builtin_llrint(x);
#endif
}

// Returns the bin of x, or axis.count if x lies outside the axis.
MP_FN std::uint32_t bin_of(const mp_mesh_axis& axis, double x) {
  if (axis.edges == nullptr) {
    const double place = (x - axis.origin) * axis.inverse_width;
    if (!(place >= 0 && place <= axis.limit)) {
      return axis.count;
    }
    const auto bin = static_cast<std::uint32_t>(place);
    return bin < axis.count ? bin : axis.count - 1;
  }
  if (!(x >= axis.edges[0] && x <= axis.edges[axis.count]) || !is_finite(x)) {
    return axis.count;
  }
  std::uint32_t low = 0;
  for (std::uint32_t left = axis.count; left > 1; left -= left / 2) {
    low += axis.edges[low + left / 2] <= x ? left / 2 : 0;
  }
  return low;
}

// One tally's sums for one group. Each sum's high word lies `half` words beyond its low one.
struct TallySums {
  // NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes to it.
  MP_FN std::uint64_t fetch_add(std::uint64_t* word, std::uint64_t amount) const {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(word));
    return atomicAdd(reinterpret_cast<unsigned long long*>(word), amount);
#else
    return is_exclusive ? (*word += amount) - amount
                        : __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
#endif
  }

  MP_FN void count(int which) const { fetch_add(words + cells + which, 1); }

  // The high word changes only at a carry, so a score is mostly one atomic addition.
  MP_FN void add(std::uint32_t sum, std::uint64_t low, std::int64_t high) const {
    add_high(sum, high + (fetch_add(words + sum, low) + low < low ? 1 : 0));
  }

  // Adds to a sum's low word, and returns what its high word lacks: -1, 0 or 1.
  [[nodiscard]] MP_FN int add_low(std::uint32_t sum, std::int64_t amount) const {
    const auto low = static_cast<std::uint64_t>(amount);
    return (fetch_add(words + sum, low) > ~low ? 1 : 0) - (amount < 0 ? 1 : 0);
  }

  MP_FN void add_signed(std::uint32_t sum, std::int64_t amount) const {
    add_high(sum, add_low(sum, amount));
  }

  // The same for a caller that does not know `cells`, so the sum is not tested for its size.
  MP_FN void add_small(std::uint32_t sum, std::int64_t amount) const {
    if (const int high = add_low(sum, amount)) {
      fetch_add(words + half + sum, high);
    }
  }

  MP_FN void add_high(std::uint32_t sum, std::int64_t high) const {
    if (high != 0) {
      const std::uint64_t after = fetch_add(words + half + sum, high) + high;
      if ((after + (std::uint64_t{1} << 51)) >> 52 != 0) {
        count(MP_SUM_TOO_LARGE);
      }
    }
  }

  // Adds a weight that is not finite, at least 2^62 units, or below fewest_ordinary_units.
  MP_FN void add_unusual(std::uint32_t sum, double weight, double units) const {
    if (!(abs(units) < 0x1p96)) {
      count(is_finite(weight) ? MP_SUM_TOO_LARGE : MP_SUM_NOT_FINITE);
    } else if (abs(units) >= 0x1p63) {
      const double high = floor(units * 0x1p-64);
      add(sum, static_cast<std::uint64_t>(units - high * 0x1p64), static_cast<std::int64_t>(high));
    } else if (weight != 0) {
      if (abs(units) < fewest_ordinary_units) {
        count(MP_SUM_ROUNDED);
      }
      add_signed(sum, nearest_integer(units));
    }
  }

  MP_FN void add_negative_outside(double units) const {
    if (units <= -negative_unit && units > -0x1p96) {
      const auto size = static_cast<std::uint64_t>(-units / negative_unit);
      const std::uint64_t low = size << count_bits;
      const std::uint32_t sum = cells + MP_SUM_NOT_FINITE;
      const std::uint64_t carry = fetch_add(words + sum, low) + low < low ? 1 : 0;
      fetch_add(words + half + sum, (size >> (64 - count_bits)) + carry);
    }
  }

  std::uint64_t* words;
  std::uint32_t half;
  std::uint32_t cells;
  bool is_exclusive = false;
};

// A weight in units, and the sum that it goes to.
struct Score {
  std::uint32_t sum;
  double units;
  bool is_ordinary;  // whether it is enough to add the nearest integer, which is below 2^62
};

MP_FN bool has_ordinary_size(double units) {
  return is_smaller(units, 0x1p62) & !is_smaller(units, fewest_ordinary_units);
}

// Places a score without a branch. It is not ordinary if an axis has edges, if a coordinate is not
// finite, or if a negative weight falls outside the mesh.
template <int Axes>
MP_FN Score quick_score(const mp_mesh& mesh, const double* point, double weight) {
  double units = weight * mesh.units_per_weight;
  std::uint32_t cell = 0;
  bool is_inside = true;
  MP_UNROLL
  for (int i = 0; i < Axes; ++i) {
    const mp_mesh_axis& axis = mesh.axes[i];
    const double place = (point[i] - axis.origin) * axis.inverse_width;
    units = mp::fma(place, 0, units);  // NaN if the axis has edges, or the point is not finite
    is_inside &= (place >= 0) & (place <= axis.limit);
#ifdef __CUDA_ARCH__
    const std::uint32_t bin = __double2uint_rz(place);
#else
    const auto bin = static_cast<std::uint32_t>(is_inside ? place : 0);
#endif
    cell = cell * axis.count + (bin < axis.count - 1 ? bin : axis.count - 1);
  }
  const bool is_ordinary = has_ordinary_size(units) & (is_inside | !is_negative(units));
  return {is_inside ? cell : mesh.cells + MP_SUM_OUTSIDE, units, is_ordinary};
}

// Places any score, and adds it unless it is ordinary.
template <int Axes>
MP_FN Score any_score(const mp_mesh& mesh, const TallySums& sums, const double* point,
                      double weight) {
  std::uint32_t cell = 0;
  bool is_inside = true;
  MP_UNROLL
  for (int axis = 0; axis < Axes; ++axis) {
    const std::uint32_t bin = bin_of(mesh.axes[axis], point[axis]);
    is_inside &= bin < mesh.axes[axis].count;
    cell = cell * mesh.axes[axis].count + bin;
  }
  if (!is_inside) {
    cell = mesh.cells + MP_SUM_OUTSIDE;
    MP_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      weight += 0 * point[axis];  // NaN unless the coordinate is finite
    }
    sums.add_negative_outside(weight * mesh.units_per_weight);
  }
  const double units = weight * mesh.units_per_weight;
  if (!has_ordinary_size(units)) {
    sums.add_unusual(cell, weight, units);
  }
  return {cell, units, has_ordinary_size(units)};
}

// Adds a weight to the point's cell. A back end with faster local sums passes `kept(sum, amount)`,
// which returns true if it has taken the amount.
template <int Axes, class Kept = std::nullptr_t>
MP_FN void score(const mp_mesh& mesh, const TallySums& sums, const double* point, double weight,
                 [[maybe_unused]] const Kept& kept = nullptr) {
  Score placed = quick_score<Axes>(mesh, point, weight);
  if (!MP_USUAL(placed.is_ordinary)) {
    placed = any_score<Axes>(mesh, sums, point, weight);
    if (!placed.is_ordinary) {
      return;
    }
  }
  const std::int64_t whole = nearest_integer(placed.units);
  if constexpr (!std::is_null_pointer_v<Kept>) {
    if (kept(placed.sum, whole)) {
      return;
    }
  }
  sums.add_signed(placed.sum, whole);
}

}  // namespace mp::detail
