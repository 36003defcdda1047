// Where the numbers of a job's tables lie, and the index that places a point without a search.
//
// A point's rank on an axis is the number of nodes at or below it. The axis is cut into buckets, so
// narrow that none holds two nodes, and its guide gives the rank at the start of each bucket and
// the node within it. A point's bucket is some of the leading bits of its distance from an origin
// below the axis. With a far origin the buckets are even, and with a near one they grow
// geometrically, as an axis over many decades needs.
//
// Each rank has a cell. The first and the last lie beyond the edges, and an inverse width of 0
// makes them flat. The values are followed by finite numbers, so a flat cell can blend like any
// other.
#pragma once

#include <manypaths/detail/precision.hpp>
#include <manypaths/math/basic.hpp>

namespace mp::detail {

// As wide as a Scalar, so that a vector holds as many of both.
template <class Scalar>
using Rank = std::conditional_t<is_single<Scalar>, std::int32_t, std::int64_t>;

template <class Scalar>
struct alignas(2 * sizeof(Scalar)) GuideEntry {
  Scalar node;  // NaN if the bucket has none
  Rank<Scalar> rank;
};

template <class Scalar>
struct alignas(16) IndexedCell {
  Scalar start;
  Scalar inverse_width;
  Scalar width;
  Scalar end;
};

// Offsets count from the start of the job's tables, in units of what they point to.
template <class Scalar>
struct AxisLayout {
  int count;
  int nodes;
  int cells;
  int first_entry;  // of the guide; 0 if the axis needs a bisection
  int last_entry;
  int key_shift;
  int key_to_entry;  // added to a shifted key
  Scalar origin;
  Scalar first_node;
  Scalar last_node;
};

template <class Scalar>
struct TableLayout {
  AxisLayout<Scalar> axes[2];
  int values;
  bool is_guided;  // on both axes
  bool is_tame;    // guided, and with no number so extreme that cuda_lookup.cuh would round it
                   // otherwise
};

// The layout without an index, from the tables that abi.h describes. `read` gives their numbers by
// offset.
template <class Scalar>
TableLayout<Scalar> plain_layout(int table, const auto& read) {
  const int start = static_cast<int>(read(table));
  TableLayout<Scalar> layout{};
  layout.values = start + 2;
  for (int i = 0; i < 2; ++i) {
    AxisLayout<Scalar>& axis = layout.axes[i];
    axis.count = static_cast<int>(read(start + i));
    axis.nodes = layout.values;
    layout.values += axis.count;
    axis.first_node = read(axis.nodes);
    axis.last_node = read(layout.values - 1);
  }
  return layout;
}

// An index opens with the offset, in doubles, of its tables' layouts.
inline const void* layouts_in(const double* index) { return index + static_cast<int>(index[0]); }

// The leading 32 bits of a number, which never fall as a positive number rises.
template <class Scalar>
MP_FN std::int32_t bucket_key(Scalar distance) {
  if constexpr (is_single<Scalar>) {
    return static_cast<std::int32_t>(to_bits(distance));
  } else {
    return static_cast<std::int32_t>(high_word(distance));
  }
}

}  // namespace mp::detail
