// The exact sums behind a run's tallies.
#pragma once

#include <tuple>
#include <vector>

#include "design/design.hpp"

namespace manypaths {

// A signed integer of 128 bits.
struct WideSum {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  WideSum& operator+=(const WideSum& more) {
    low += more.low;
    high += more.high + (low < more.low ? 1 : 0);
    return *this;
  }
  WideSum& operator-=(const WideSum& less) {
    high -= less.high + (low < less.low ? 1 : 0);
    low -= less.low;
    return *this;
  }
  bool operator==(const WideSum&) const = default;

  [[nodiscard]] double value() const {
    return static_cast<double>(static_cast<__int128_t>(__uint128_t{high} << 64 | low));
  }

  static auto fields(auto& self) { return std::tie(self.low, self.high); }
};

// [scenario][group][sum]
using TallySums = std::vector<WideSum>;

inline std::size_t tally_bytes(const Design& design) {
  return design.tally_sums() * sizeof(WideSum);
}

// From the words of mp_tallies. Refuses the run if a weight was too large for its tally.
TallySums read_tally_words(const Design& design, const std::uint64_t* words);

// Either may be empty. Refuses sums that overflow.
void add_tallies(TallySums& sums, TallySums more);

}  // namespace manypaths
