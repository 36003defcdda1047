// Answers requests for a field's values, with the bits of grid_value; see requests.hpp.
#pragma once

#include <cstring>
#include <manypaths/detail/cpu/requests.hpp>
#include <manypaths/detail/tables/grid_lookup.hpp>

namespace mp::detail {

// The whole number in a double, which AVX2 cannot convert.
inline std::int64_t as_integer(double whole) {
  return static_cast<std::int64_t>(to_bits(whole + integer_shift) - to_bits(integer_shift));
}

// Places points in the cells that begin at these nodes. node(i) is the axis's node i.
inline void place_in_cells(const mp_grid_axis& axis, const double* points, const double* cells,
                           const auto& node, PlacedPoints& placed) {
  const auto stride = static_cast<double>(axis.stride);
  in_all_lanes([&](int lane) {
    const double start = node(cells[lane]);
    placed.share[lane] = clamp((points[lane] - start) / (node(cells[lane] + 1) - start), 0, 1);
    placed.low[lane] = as_integer(cells[lane] * stride);
  });
}

// As place_on, for points that need no more wrapping.
inline void place_inside(const mp_grid_axis axis, const double* points, PlacedPoints& placed) {
  const auto last = static_cast<double>(axis.count - 1);
  const auto stored_node = [&](double i) { return axis.nodes[as_integer(i)]; };
  alignas(64) double cells[lanes];
  const auto place_evenly = [&](const auto& node) {
    in_all_lanes([&](int lane) {
      const double steps = (points[lane] - axis.first) * axis.inverse_step + 0.5;
      const double nearest = floor(pick(steps >= 1, pick(steps < last, steps, last), 0));
      const double below = pick(points[lane] < node(nearest), nearest - 1, nearest);
      cells[lane] = clamp(below, 0, last - 1);
    });
    place_in_cells(axis, points, cells, node, placed);
  };
  if (axis.spacing != 0) {
    place_evenly(
        [&](double i) { return pick(i == last, axis.last, axis.first + i * axis.spacing); });
  } else if (axis.inverse_step != 0) {
    place_evenly(stored_node);
  } else {
    in_all_lanes([&](int lane) { cells[lane] = 0; });
    for (std::int64_t left = axis.count - 1; left > 1; left -= left / 2) {
      const auto half = static_cast<double>(left >> 1);
      in_all_lanes([&](int lane) {
        cells[lane] += pick(stored_node(cells[lane] + half) <= points[lane], half, 0);
      });
    }
    place_in_cells(axis, points, cells, stored_node, placed);
  }
}

// `Rules` is shifted so that this axis's flags are in the first axis's bits.
template <std::uint32_t Rules>
void place_lanes(const mp_grid_axis& axis, const double* points, PlacedPoints& placed) {
  if (placed.axis != nullptr && placed.axis->nodes == axis.nodes &&
      placed.axis->stride == axis.stride && placed.axis->period == axis.period &&
      placed.rules == Rules && lanes_where([&](int lane) {
                                 return to_bits(points[lane]) != to_bits(placed.point[lane]);
                               }) == 0) {
    return;
  }
  placed.axis = &axis;
  placed.rules = Rules;
  std::memcpy(placed.point, points, sizeof placed.point);
  placed.to_high = axis.stride;
  placed.unusual = 0;
  const double first = points[0];
  if (axis.count == 1) {
    placed.to_high = 0;
    in_all_lanes([&](int lane) {
      placed.low[lane] = 0;
      placed.share[lane] = pick(is_nan(points[lane]), points[lane], 0);
    });
  } else if (lanes_where([&](int lane) { return to_bits(points[lane]) != to_bits(first); }) == 0) {
    // All lanes have the same coordinate, which is usually the time.
    const GridPlace<double> place = place_by_rules<Rules>(axis, 0, first);
    placed.to_high = place.high - place.low;
    in_all_lanes([&](int lane) {
      placed.low[lane] = place.low;
      placed.share[lane] = place.share;
    });
  } else if constexpr (Rules == 0) {
    place_inside(axis, points, placed);
  } else {
    const mp_grid_axis own = axis;
    alignas(64) double wrapped[lanes];
    const bool is_closed = (Rules & MP_TABLE_PERIODIC) != 0 || covers_period(axis);
    const double origin = is_closed ? own.first : (own.first + own.last) / 2;
    const double rounding = is_closed ? 0 : 0.5;
    in_all_lanes([&](int lane) {
      const double x = points[lane];
      const double moved = x - own.period * floor((x - origin) / own.period + rounding);
      wrapped[lane] = pick(x < own.first, moved, pick(x > own.last, moved, x));
    });
    place_inside(axis, wrapped, placed);
    // Scalar code redoes the points at or past the last node, and any that may need no wrapping.
    placed.unusual = lanes_where([&](int lane) {
      const double x = points[lane];
      return pick(x > own.last, pick(x < own.first + own.period, infinity, wrapped[lane]),
                  pick(x < own.first + own.period, wrapped[lane], infinity)) >= own.last;
    });
  }
}

// The values around each lane's point, in pairs along the last axis. Plain loads fetch them faster
// than a vector's gathers.
template <std::uint32_t Rules, int Axes, class Stored>
class Corners {
 public:
  Corners(const Stored* values, const PlacedPoints* placed) : placed_(placed) {
    alignas(64) std::int64_t first[lanes]{};
    std::int64_t to_line[lines]{};
    std::int64_t to_high = 0;
    for (int axis = 0; axis < Axes; ++axis) {
      const PlacedPoints& on_axis = placed[axis];
      const std::int64_t to_nearest = is_nearest(axis) ? on_axis.to_high : 0;
      in_all_lanes([&](int lane) {
        first[lane] += on_axis.low[lane] + (on_axis.share[lane] > 0.5 ? to_nearest : 0);
      });
      to_high = on_axis.to_high - to_nearest;
      for (int line = 0; line < lines; ++line) {
        to_line[line] += (line >> axis & 1) * to_high;
      }
    }
    const auto fetch = [&](const auto& copy) {
      for (int lane = 0; lane < lanes; ++lane) {
        MP_UNROLL
        for (int line = 0; line < lines; ++line) {
          copy(values + first[lane] + to_line[line], pairs_ + 2 * (line * lanes + lane));
        }
      }
    };
    if (to_high == 1) {
      fetch([](const Stored* from, Stored* to) { std::memcpy(to, from, 2 * sizeof(Stored)); });
    } else {
      fetch([&](const Stored* from, Stored* to) {
        to[0] = from[0];
        to[1] = from[to_high];
      });
    }
  }

  [[nodiscard]] double blend(int lane) const {
    GridPlace<double> places[Axes];
    MP_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      const std::int64_t high = axis + 1 < Axes ? std::int64_t{2} * lanes << axis : 1;
      places[axis] = {0, is_nearest(axis) ? 0 : high, placed_[axis].share[lane]};
    }
    return blend_from<0, Axes, Rules, false>(pairs_ + std::ptrdiff_t{2} * lane, places);
  }

 private:
  static constexpr int lines = 1 << (Axes - 1);
  static constexpr bool is_nearest(int axis) { return (Rules >> axis & MP_TABLE_NEAREST) != 0; }

  alignas(64) Stored pairs_[2 * lines * lanes];
  const PlacedPoints* placed_;
};

// This looks up the points of all lanes, even those outside `set`, since any point is safe to read.
template <std::uint32_t Rules, int Axes>
LaneSet serve_field(Requests& requests, LaneSet set, int table) {
  const mp_grid& grid = requests.grids[table];
  [&]<int... Axis>(std::integer_sequence<int, Axis...>) {
    (place_lanes<(Rules >> Axis & (MP_TABLE_PERIODIC | MP_TABLE_WRAPPED))>(
         grid.axes[Axis], requests.arguments[Axis], requests.placed[Axis]),
     ...);
  }(std::make_integer_sequence<int, Axes>{});
  alignas(64) double found[lanes];
  const auto blend = [&]<class Stored>(const Stored* values) {
    const Corners<Rules, Axes, Stored> corners(values, requests.placed);
    in_all_lanes([&](int lane) { found[lane] = corners.blend(lane); });
  };
  grid.is_float != 0 ? blend(static_cast<const float*>(grid.values))
                     : blend(static_cast<const double*>(grid.values));
  // A NaN may come from a missing value in the grid, so scalar code redoes those lanes.
  LaneSet unsure = lanes_where([&](int lane) { return is_nan(found[lane]); });
  for (int axis = 0; axis < Axes; ++axis) {
    unsure |= requests.placed[axis].unusual;
  }
  const double likely = grid.likely;
  overwrite(set, requests.answers[requests.round],
            [&](int lane) { return pick(is_nan(found[lane]), likely, found[lane]); });
  return set & unsure;
}

}  // namespace mp::detail
