// Paths meet in islands, each of which one team works on: a block of a GPU, or one thread of a CPU.
// Code that is written for a team gives the same bits on both. Its integer sums do not depend on
// their order, and its sums of doubles have a fixed one.
//
// All members of a team call each function together, and get the same answer:
//
//   each(n, f)           calls f(i) for each i below n, in rising order within a member
//   once(f)              calls f() on one member
//   fold(n, x, term, f)  joins the integers term(i) by f, which x does not change
//   scan(n, term, sums)  sets sums[i] = term(0) + ... + term(i), and gives the last
//   sum(n, term)         adds up doubles. Lane j takes the terms j, j + lanes, ... in order; each
//   32
//                        lanes then fold by halves, and so do those results
#pragma once

#include <cstdint>
#include <manypaths/math.hpp>

namespace manypaths {

inline constexpr std::uint32_t warp_lanes = 32;
inline constexpr std::uint32_t max_team_lanes = 1024;

// The lanes for an island of this size, which must depend on nothing else.
inline std::uint32_t lanes_for(std::uint64_t paths) {
  std::uint32_t lanes = warp_lanes;
  while (lanes < max_team_lanes && 8 * std::uint64_t{lanes} < paths) {
    lanes *= 2;
  }
  return lanes;
}

// Integers in the order of the doubles that they stand for.
MP_FN std::int64_t order_key(double value) {
  const auto bits = static_cast<std::int64_t>(mp::detail::to_bits(value));
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

MP_FN double from_order_key(std::int64_t key) {
  return mp::detail::from_bits(key < 0 ? key ^ INT64_MAX : key);
}

MP_FN std::int64_t total(const auto& team, std::uint32_t count, const auto& term) {
  return team.fold(count, 0, term, [](std::int64_t a, std::int64_t b) { return a + b; });
}

MP_FN std::int64_t least(const auto& team, std::uint32_t count, const auto& term) {
  return team.fold(count, INT64_MAX, term,
                   [](std::int64_t a, std::int64_t b) { return a < b ? a : b; });
}

MP_FN std::int64_t greatest(const auto& team, std::uint32_t count, const auto& term) {
  return team.fold(count, INT64_MIN, term,
                   [](std::int64_t a, std::int64_t b) { return a > b ? a : b; });
}

// The least value that has at least the weight `wanted` at or below it, which is from 1 to the sum
// of the weights. It bisects the keys, and narrows each half to the values that are there.
MP_FN double weighted_quantile(const auto& team, std::uint32_t count, const auto& value,
                               const auto& weight, std::int64_t wanted) {
  const auto first_above = [&](std::int64_t bound) {
    return least(team, count, [&](std::uint32_t i) {
      const std::int64_t key = order_key(value(i));
      return ((weight(i) > 0) & (key > bound)) ? key : INT64_MAX;
    });
  };
  const auto last_up_to = [&](std::int64_t bound) {
    return greatest(team, count, [&](std::uint32_t i) {
      const std::int64_t key = order_key(value(i));
      return ((weight(i) > 0) & (key <= bound)) ? key : INT64_MIN;
    });
  };
  std::int64_t low = first_above(INT64_MIN);
  for (std::int64_t high = last_up_to(INT64_MAX); low < high;) {
    const std::int64_t middle = (low >> 1) + (high >> 1) + (low & high & 1);
    const std::int64_t below = total(team, count, [&](std::uint32_t i) {
      const std::int64_t own = weight(i);
      return order_key(value(i)) <= middle ? own : 0;
    });
    if (below >= wanted) {
      high = last_up_to(middle);
    } else {
      low = first_above(middle);
    }
  }
  return from_order_key(low);
}

// Some consecutive paths of one of a job's scenarios.
struct Island {
  std::uint64_t place;       // among the job's, as [island][scenario]
  std::uint64_t entry;       // of its first path, in the job's arrays
  std::uint64_t first_path;  // that path's number
  std::uint32_t size;
  double* scratch;  // [row][path], which starts with the results of any call
  std::uint64_t scratch_stride;

  template <class Number = double>
  [[nodiscard]] MP_FN Number* row(std::uint64_t index) const {
    return reinterpret_cast<Number*>(scratch + index * scratch_stride);
  }
};

// Island `number` of a scenario, still without its scratch. The last may be short.
MP_FN Island island_of(const auto& job, std::uint64_t size, std::uint64_t scenario,
                       std::uint64_t number) {
  const std::uint64_t first = number * size;
  return {number * job.scenarios + scenario,
          scenario * job.scenario_stride + first,
          job.first_path + scenario * job.scenario_path_step + first,
          static_cast<std::uint32_t>(job.paths - first < size ? job.paths - first : size),
          nullptr,
          0};
}

}  // namespace manypaths
