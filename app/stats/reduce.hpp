// The reduction on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stats/series.hpp"

namespace manypaths {

// Items [first, first + count) of a series, as one leaf.
Moments reduce_leaf(const Series& series, std::uint64_t first, std::uint64_t count);

// Merges neighbouring leaves, in place, into the root of their tree.
Moments merge_leaves(std::span<Moments> leaves);

// Merges a run's subtrees, for many series at once, as the whole tree would. Memory grows with the
// logarithm of their number.
class TreeMerger {
 public:
  // `leaves` is a power of two that divides the number added so far. The last subtree may be short.
  void add(std::vector<Moments> subtrees, std::uint64_t leaves);
  [[nodiscard]] std::vector<Moments> roots() const;

 private:
  struct Level {
    std::vector<Moments> subtrees;
    std::uint64_t leaves;
  };

  std::vector<Level> pending_;  // the largest first
};

}  // namespace manypaths
