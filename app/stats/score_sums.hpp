// The exact sums that paths score into.
#pragma once

#include <tuple>
#include <vector>

#include "plan/plan.hpp"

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
using ScoreSums = std::vector<WideSum>;

// The tag of their section of a checkpoint, from the first method that had them.
inline constexpr const char* scores_tag = "tallies";

inline std::size_t score_bytes(const Plan& plan) { return plan.score_sums() * sizeof(WideSum); }

// Reads the sums from the words of mp_scores. Refuses the run if a weight was too large for its
// sums.
ScoreSums read_score_words(const Plan& plan, const std::uint64_t* words);

// Either may be empty. Refuses sums that overflow.
void add_scores(ScoreSums& sums, ScoreSums more);

}  // namespace manypaths
