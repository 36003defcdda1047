// Sums over the kernel's own normals, for the statistical tests.
#pragma once

#include <array>
#include <cstdint>

namespace manypaths::test {

inline constexpr int draws_per_step = 12;
inline constexpr int tail_count = 5;

// The far tail begins at the middle one under Philox, and near the next under the fast generator.
inline constexpr std::array<double, tail_count> tail_edges{1, 3, 4.32, 5, 6};

// Each normal is paired with the one of the next draw, the last step, the next path and the next
// seed.
inline constexpr int pairings = 4;

struct NormalSums {
  double powers[6];  // of z, z^2, ... z^6
  double below[tail_count];
  double above[tail_count];
  double products[pairings];
  double square_products[pairings];  // of (z^2 - 1) (z'^2 - 1)
};

// `paths` is a multiple of 256.
NormalSums sum_normals(bool is_fast, std::uint64_t seed, unsigned paths, unsigned steps);

}  // namespace manypaths::test
