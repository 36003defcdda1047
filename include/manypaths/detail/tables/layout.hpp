// Where the numbers of a job's tables lie, and the index that places a point without a search.
//
// A point's rank on an axis is the number of nodes at or below it. The axis is cut into buckets, so
// narrow that none holds two nodes, and its guide gives the rank at the start of each bucket. One
// comparison with the next node then gives the point's. A point's bucket is some of the leading
// bits of its distance from an origin below the axis. With a far origin the buckets are even, and
// with a near one they grow geometrically, as an axis over many decades needs.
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

// A GPU reads only the first 8 bytes. In doubles, those hold the rank and the node's bucket_key.
template <class Scalar>
struct alignas(2 * sizeof(Scalar)) GuideEntry {
  Rank<Scalar> marked_rank;
  Scalar node;  // the first at or beyond the bucket's start

  [[nodiscard]] MP_FN Rank<Scalar> rank() const { return marked_rank & 0x7fffffff; }
};

// A GPU reads values from a copy, which has one of these for each rank on the table's last axis. A
// surface has a row of them for each rank on its first axis, and one more. In float32 there is room
// for the next row's numbers too.
template <class Scalar>
struct alignas(16) Segment {
  static constexpr int row_count = is_single<Scalar> ? 2 : 1;

  struct {
    Scalar value;  // at the cell's start
    Scalar rise;   // to its end
  } rows[row_count];
};

// Where a step's time lies on a table's time axis. A GPU reads one of these for each step.
template <class Scalar>
struct alignas(2 * sizeof(Scalar)) TimePlace {
  Scalar share;
  int offset;  // this axis's part of a Segment's offset
};

// A cell of an axis, which ends where the next one starts.
template <class Scalar>
struct alignas(2 * sizeof(Scalar)) IndexedCell {
  Scalar start;
  Scalar inverse_width;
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
  int segments;
  int pitch;  // between rows of segments
  int time_places;
  bool is_grid;    // if so, all of the above describes only a placeholder
  bool is_guided;  // whether both axes have a guide
  // Whether the index has the parts that cuda/lookup.cuh reads, and that code gives the CPU's bits
  // for this table.
  bool has_gpu_index;

  // A rank's part in the offset of a segment.
  [[nodiscard]] MP_FN int offset(int axis, int axis_count, int rank) const {
    return axis == 0 ? segments + rank * (axis_count == 2 ? pitch : 1) : rank;
  }
};

// The layout without an index, from the tables that abi.h describes.
template <class Scalar>
TableLayout<Scalar> plain_layout(int table, const double* tables) {
  const int start = static_cast<int>(tables[table]);
  TableLayout<Scalar> layout{};
  layout.values = start + 2;
  for (int i = 0; i < 2; ++i) {
    AxisLayout<Scalar>& axis = layout.axes[i];
    axis.count = static_cast<int>(tables[start + i]);
    axis.nodes = layout.values;
    layout.values += axis.count;
    axis.first_node = tables[axis.nodes];
    axis.last_node = tables[layout.values - 1];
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
