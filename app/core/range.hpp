#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

namespace manypaths {

// Runs are cut, and summed, in leaves of this many paths.
inline constexpr int leaf_paths = 1024;

// Paths [first, first + count) of every scenario, counted from the run's first path.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;

  [[nodiscard]] std::uint64_t end() const { return first + count; }
  [[nodiscard]] bool holds(Range part) const {
    return part.first >= first && part.first <= end() && part.count <= end() - part.first;
  }
  [[nodiscard]] Range overlap(Range other) const {
    const std::uint64_t from = std::max(first, other.first);
    return {from, std::max(from, std::min(end(), other.end())) - from};
  }

  bool operator==(const Range&) const = default;
  static auto fields(auto& self) { return std::tie(self.first, self.count); }
};

// The parts of `wanted` that none of these ranges holds, in order.
inline std::vector<Range> gaps_between(std::vector<Range> taken, Range wanted) {
  taken.push_back({wanted.end(), 0});
  std::ranges::sort(taken, {}, &Range::first);
  std::vector<Range> gaps;
  std::uint64_t first = 0;
  for (const Range next : taken) {
    if (const Range gap = wanted.overlap({first, std::max(first, next.first) - first});
        gap.count > 0) {
      gaps.push_back(gap);
    }
    first = std::max(first, next.end());
  }
  return gaps;
}

}  // namespace manypaths
