// What the program must know of the exact sums that paths score into.
#pragma once

#include <manypaths/abi.h>

#include <cstdint>
#include <manypaths/detail/compiler.hpp>

namespace mp::detail {

// Positive and negative weights outside a mesh cancel in MP_SUM_OUTSIDE. So the size of the
// negative ones is summed too, rounded down to multiples of `negative_unit` units. That sum lies
// above the count in MP_SUM_NOT_FINITE, which takes the lowest `count_bits` bits.
inline constexpr double negative_unit = 0x1p32;
inline constexpr int count_bits = 44;

// The hash is SplitMix64's finaliser (Steele, Lea and Flood, 2014).
MP_FN std::uint32_t score_group(std::uint64_t path, std::uint32_t unit, bool is_shuffled) {
  std::uint64_t number = unit <= 2 ? path >> (unit - 1) : path / unit;
  if (is_shuffled) {
    number = (number ^ number >> 30) * 0xbf58476d1ce4e5b9;
    number = (number ^ number >> 27) * 0x94d049bb133111eb;
    number ^= number >> 31;
  }
  return number % MP_SCORE_GROUPS;
}

}  // namespace mp::detail
