// Reading a table that comes as an mp_grid. It works in doubles, whatever the model's precision.
// With two linear axes and flat edges, it gives the bits of interpolation.hpp.
#pragma once

#include <manypaths/extensions.h>

#include <manypaths/math/basic.hpp>
#include <type_traits>

namespace mp::detail {

// Each Number here is a double, or one with a derivative.
template <class Number>
MP_FN double value_of(Number x) {
  if constexpr (std::is_same_v<Number, double>) {
    return x;
  } else {
    return x.value;
  }
}

template <class Number>
MP_FN bool has_nan(Number x) {
  if constexpr (std::is_same_v<Number, double>) {
    return is_nan(x);
  } else {
    return is_nan(x.value) || is_nan(x.slope);
  }
}

// The point that lies `share` of the way from a to b. It is exact at both ends.
template <class Number>
MP_FN Number mix(Number a, Number b, Number share) {
  if constexpr (std::is_same_v<Number, double>) {
    return share == 1 ? b : mp::fma(share, b - a, a);
  } else {
    return {mix(a.value, b.value, share.value),
            mix(a.slope, b.slope, share.value) + share.slope * (b.value - a.value)};
  }
}

// The same between values that may be missing. A point on a node does not need its neighbour, but
// the derivative towards a missing neighbour is NaN.
template <class Number>
MP_FN Number mix_nodes(Number a, Number b, Number share) {
  if constexpr (std::is_same_v<Number, double>) {
    return share == 0 && !is_finite(b) ? a : mix(a, b, share);
  } else {
    const double rise = b.value - a.value;
    return {mix_nodes(a.value, b.value, share.value),
            mix_nodes(a.slope, b.slope, share.value) +
                (share.slope == 0 && !is_finite(rise) ? 0 : share.slope * rise)};
  }
}

// A point lies `share` of the way from one node to another, whose values are at these offsets.
template <class Number>
struct GridPlace {
  std::int64_t low;
  std::int64_t high;
  Number share;
};

// Whether x lies beyond an axis's edge by more than `slack` times its length, which allows for
// rounding. An axis of one node stands for a constant, and has no edge.
MP_FN bool is_beyond(double first, double last, double x, double slack) {
  const double margin = slack * (last - first);
  return (first < last) & ((x < first - margin) | (x > last + margin));
}

// Returns the cell that holds x, by the number of its lower node. A point beyond an edge gets the
// cell at that edge.
MP_FN int cell_below(const mp_grid_axis& axis, double x) {
  const int cells = static_cast<int>(axis.count) - 1;
  int low = 0;
  if (axis.inverse_step != 0) {
    const double steps = (x - axis.first) * axis.inverse_step + 0.5;
    low = steps >= 1 ? static_cast<int>(steps < cells ? steps : cells) : 0;  // the nearest node
    return low - (low == cells || (low > 0 && x < axis.nodes[low]) ? 1 : 0);
  }
  for (int left = cells; left > 1; left -= left / 2) {
    low += axis.nodes[low + left / 2] <= x ? left / 2 : 0;
  }
  return low;
}

// Whether the nodes of a wrapped axis go all the way round, so that the gap from the last to the
// first is one more cell.
MP_FN bool covers_period(const mp_grid_axis& axis) {
  const double end_cells = (axis.nodes[1] - axis.first) + (axis.last - axis.nodes[axis.count - 2]);
  return axis.first + axis.period - axis.last <= 0.75 * end_cells;
}

// The multiple of the period that lies between x and the middle of a wrapped axis.
MP_FN double whole_turns(const mp_grid_axis& axis, double x) {
  return axis.period * mp::floor((x - (axis.first + axis.last) / 2) / axis.period + 0.5);
}

MP_FN bool is_beyond_wrapped(const mp_grid_axis& axis, double x, double slack) {
  return axis.count > 1 && !covers_period(axis) &&
         is_beyond(axis.first, axis.last, x - whole_turns(axis, x), slack);
}

template <bool Periodic, bool Wrapped = false, class Number>
MP_FN GridPlace<Number> place_on(const mp_grid_axis& axis, Number x) {
  if (axis.count == 1) {
    return {0, 0, is_nan(value_of(x)) ? x : Number(0)};
  }
  const bool wraps = Wrapped && (value_of(x) < axis.first || value_of(x) > axis.last);
  if (wraps && !covers_period(axis)) {
    x = x - whole_turns(axis, value_of(x));
  } else if (Periodic || wraps) {
    if (value_of(x) < axis.first || value_of(x) >= axis.first + axis.period) {
      x = x - axis.period * mp::floor((value_of(x) - axis.first) / axis.period);
    }
    const double gap = axis.first + axis.period - axis.last;
    if (value_of(x) > axis.last && gap > 0) {
      const Number share = (x - axis.last) / gap;
      return {(axis.count - 1) * axis.stride, 0, value_of(share) > 1 ? Number(1) : share};
    }
  }
  const int low = cell_below(axis, value_of(x));
  const double start = axis.nodes[low];
  const Number share = (x - start) / (axis.nodes[low + 1] - start);
  return {low * axis.stride, (low + 1) * axis.stride,
          value_of(share) < 0   ? Number(0)
          : value_of(share) > 1 ? Number(1)
                                : share};
}

// `number` says which of the table's axes this is.
template <std::uint32_t Rules, class Number>
MP_FN GridPlace<Number> place_by_rules(const mp_grid_axis& axis, int number, Number x) {
  return (Rules & MP_TABLE_PERIODIC << number) != 0  ? place_on<true>(axis, x)
         : (Rules & MP_TABLE_WRAPPED << number) != 0 ? place_on<false, true>(axis, x)
                                                     : place_on<false>(axis, x);
}

// Blends along the last axis first. A point halfway between two nodes is nearest to the lower.
template <int Axis, int Axes, std::uint32_t Rules, bool SkipsMissing, class Stored, class Number>
MP_FN Number blend_from(const Stored* values, const GridPlace<Number> (&places)[Axes]) {
  if constexpr (Axis == Axes) {
    return static_cast<double>(*values);
  } else if constexpr ((Rules >> Axis & MP_TABLE_NEAREST) != 0) {
    const double share = value_of(places[Axis].share);
    const Number found = blend_from<Axis + 1, Axes, Rules, SkipsMissing>(
        values + (share > 0.5 ? places[Axis].high : places[Axis].low), places);
    return is_nan(share) ? Number(share) : found;
  } else {
    const Number low =
        blend_from<Axis + 1, Axes, Rules, SkipsMissing>(values + places[Axis].low, places);
    const Number high =
        blend_from<Axis + 1, Axes, Rules, SkipsMissing>(values + places[Axis].high, places);
    if constexpr (SkipsMissing) {
      return mix_nodes(low, high, places[Axis].share);
    } else {
      return mix(low, high, places[Axis].share);
    }
  }
}

template <class Number, int Axes>
struct GridPoint {
  Number at[Axes];
};

// Copies of this in each step would take nvcc minutes to compile. The CPU inlines it, to have the
// instructions of its caller.
#ifdef __CUDACC__
#define MP_GRID_FN MP_OUTLINED_FN
#else
#define MP_GRID_FN MP_FN
#endif

// Interpolates the grid at a point. It sets `is_nan_on_node` if a missing value may have spoilt a
// result that does not need it.
template <std::uint32_t Rules, bool SkipsMissing, class Number, int Axes>
MP_FN Number blend_at(const mp_grid& grid, const GridPoint<Number, Axes>& point,
                      bool& is_nan_on_node) {
  GridPlace<Number> places[Axes];
  MP_UNROLL
  for (int axis = 0; axis < Axes; ++axis) {
    places[axis] = place_by_rules<Rules>(grid.axes[axis], axis, point.at[axis]);
  }
  const Number found = grid.is_float != 0 ? blend_from<0, Axes, Rules, SkipsMissing>(
                                                static_cast<const float*>(grid.values), places)
                                          : blend_from<0, Axes, Rules, SkipsMissing>(
                                                static_cast<const double*>(grid.values), places);
  if (has_nan(found)) {
    MP_UNROLL
    for (const GridPlace<Number>& place : places) {
      is_nan_on_node |=
          place.low != place.high && (value_of(place.share) == 0 || value_of(place.share) == 1);
    }
  }
  return found;
}

// Repeats a look-up without the missing values that it does not need. It is kept apart because
// mix_nodes would slow every look-up by a fifth.
template <std::uint32_t Rules, class Number, int Axes>
MP_OUTLINED_FN Number value_on_node(const mp_grid* grid, GridPoint<Number, Axes> point) {
  bool unused = false;
  return blend_at<Rules, true>(*grid, point, unused);
}

template <std::uint32_t Rules, class Number, int Axes>
MP_GRID_FN Number grid_value(const mp_grid& grid, GridPoint<Number, Axes> point) {
  bool is_nan_on_node = false;
  const Number found = blend_at<Rules, false>(grid, point, is_nan_on_node);
  return is_nan_on_node ? value_on_node<Rules>(&grid, point) : found;
}

// Reads a curve or surface that came as a grid because of its size.
template <int Axes, class Number>
MP_OUTLINED_FN Number large_table_value(const mp_grid* grid, Number x, Number y) {
  GridPoint<Number, Axes> point{{x}};
  point.at[Axes - 1] = Axes == 1 ? x : y;
  return grid_value<0>(*grid, point);
}

}  // namespace mp::detail
