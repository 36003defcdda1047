// The reduction on the host.
#pragma once

#include <cstdint>
#include <span>

#include "stats/series.hpp"

namespace manypaths {

// Items [first, first + count) of a series, as one leaf.
Moments reduce_leaf(const Series& series, std::uint64_t first, std::uint64_t count);

// Merges neighbouring leaves, in place, into the root of their tree.
Moments merge_leaves(std::span<Moments> leaves);

}  // namespace manypaths
