// The reduction on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "stats/moments.hpp"

namespace manypaths {

// At most leaf_paths values.
Moments reduce_leaf(std::span<const double> values);

// Merges consecutive subtrees of one size (the last may be short) as the whole tree would, in
// memory that grows with the logarithm of their number.
class TreeMerger {
 public:
  void add(const Moments& subtree);
  [[nodiscard]] Moments root() const;

 private:
  std::vector<Moments> pending_;  // one for each set bit of added_, the largest first
  std::uint64_t added_ = 0;
};

}  // namespace manypaths
