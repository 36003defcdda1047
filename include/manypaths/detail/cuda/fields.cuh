// A step's look-ups in fields on the GPU, with the bits of grid_lookup.hpp. A point on evenly
// spaced axes takes straight code, which tests its own assumptions and makes a call if they fail.
#pragma once

#include <manypaths/detail/tables/grid_lookup.hpp>

namespace mp::detail {

// A GridPlace whose share is below 1, so that no blend has to test for that. A point on the high
// node has that node as `low`, a step of 0 and a share of -0, so that a blend even keeps the sign
// of a zero.
struct AxisPlace {
  double share;
  int low;
  int step;  // the offset from the low node to the high one
};

template <std::uint32_t Rules>
__device__ __noinline__ AxisPlace outlined_place(const mp_grid_axis* axis, double x) {
  const auto [low, high, share] = place_by_rules<Rules>(*axis, 0, x);
  return share == 1 ? AxisPlace{-0.0, static_cast<int>(high), 0}
                    : AxisPlace{share, static_cast<int>(low), static_cast<int>(high - low)};
}

// `Rules` are those of this axis, as if it were the first. The cell is a guess, which is right if
// the share lies in [0, 1). The share is rounded as by a division; see share_of in lookup.cuh. A
// place that the grid's corners may not serve clears `fits_corners`.
template <std::uint32_t Rules>
MP_DEVICE AxisPlace quick_place(const mp_grid_axis& axis, double x, bool& fits_corners) {
  constexpr bool has_edges = Rules == 0;
  constexpr double least = 0x1p-255;
  const int last_cell = static_cast<int>(axis.count) - 2;
  const int stride = static_cast<int>(axis.stride);
  const double shifted = __fma_rd(x - axis.first, axis.inverse_step, integer_shift);
  const int cell = ::max(::min(__double2loint(shifted), last_cell), 0);
  const double* nodes = axis.cells + static_cast<unsigned>(cell);
  const double start = __ldg(nodes);
  const double inverse_width = __ldg(nodes + (last_cell + 3));
  const double distance = x - start;
  const double rough = distance * inverse_width;
  AxisPlace place{fma(fma(start - __ldg(nodes + 1), rough, distance), inverse_width, rough),
                  cell * stride, stride};
  // A period can end a rounding short of the last node.
  const bool wraps = (Rules & MP_TABLE_PERIODIC) != 0 && x >= axis.first + axis.period;
  const bool is_inside =
      high_word(place.share) - high_word(least) < high_word(1) - high_word(least);
  if (!MP_USUAL(is_inside && !wraps)) {
    // These do not compare `cell` with its bounds, which ptxas 13.0 gets wrong for sm_90.
    if (has_edges && x >= axis.last && place.share >= 1) {
      place = {-0.0, (last_cell + 1) * stride, 0};
    } else if (has_edges && x < axis.first && place.share < -least) {
      place = {0, 0, stride};
    } else if (to_bits(distance) == 0 && place.share == 0 && !wraps) {
      place.share = 0;
    } else {
      place = outlined_place<Rules>(&axis, x);
      fits_corners &= place.step == stride;
    }
  }
  return place;
}

// Where a point lies in any grid with certain axes.
struct FieldPlace {
  template <std::uint32_t Rules, int Axis = 0, int Axes>
  MP_DEVICE void find(const mp_grid& grid, const GridPoint<double, Axes>& point) {
    if constexpr (Axis == 0) {
      offset = 0;
    }
    fits_corners |= Axis + 2 <= Axes || Axis == 0;  // only the last two axes count
    constexpr std::uint32_t own_rules = (Rules >> Axis) & (MP_TABLE_PERIODIC | MP_TABLE_WRAPPED);
    const AxisPlace place = quick_place<own_rules>(grid.axes[Axis], point.at[Axis], fits_corners);
    offset += place.low;
    shares[Axis] = place.share;
    steps[Axis] = place.step;
    if constexpr (Axis + 1 < Axes) {
      find<Rules, Axis + 1>(grid, point);
    }
  }

  // Gives the bits of blend_from. An Item is a stored value, or the corners of a cell.
  template <std::uint32_t Rules, int Axes, int Axis = 0, class Item>
  MP_DEVICE double blend(const Item* items, int at) const {
    if constexpr (Axis == Axes) {
      return __ldg(items + at);
    } else if constexpr ((Rules >> Axis & MP_TABLE_NEAREST) != 0) {
      const double found =
          blend<Rules, Axes, Axis + 1>(items, at + (shares[Axis] > 0.5 ? steps[Axis] : 0));
      return is_nan(shares[Axis]) ? shares[Axis] : found;
    } else if constexpr (Axis + 2 == Axes && std::is_same_v<Item, float4>) {
      const float4 cell = __ldg(items + at);
      return along(Axis, along(Axis + 1, cell.x, cell.y), along(Axis + 1, cell.z, cell.w));
    } else if constexpr (Axis + 1 == Axes && std::is_class_v<Item>) {
      const Item cell = __ldg(items + at);
      return along(Axis, cell.x, cell.y);
    } else {
      return along(Axis, blend<Rules, Axes, Axis + 1>(items, at),
                   blend<Rules, Axes, Axis + 1>(items, at + steps[Axis]));
    }
  }

  MP_DEVICE double along(int axis, double low, double high) const {
    return fma(shares[axis], high - low, low);
  }

  template <std::uint32_t Rules, int Axes, class Stored, class Corners>
  MP_DEVICE double value(const mp_grid& grid) const {
    if constexpr ((Rules >> (Axes - 1) & MP_TABLE_NEAREST) == 0) {
      if (grid.corners != nullptr && fits_corners) {
        return blend<Rules, Axes>(static_cast<const Corners*>(grid.corners), offset);
      }
    }
    return blend<Rules, Axes>(static_cast<const Stored*>(grid.values), offset);
  }

  double shares[MP_MAX_AXES]{};
  int steps[MP_MAX_AXES]{};
  int offset = 0;
  bool fits_corners = false;
};

// Fields mostly come in groups, such as the components of a flow, that have the same axes and are
// read in turn at one point. They share its place. Where a model passes the same variables again,
// the compiler settles all of the test but that of the axes.
class FieldLookup {
 public:
  template <std::uint32_t Rules, int Axes>
  MP_DEVICE double field(const mp_grid& grid, int slot,
                         const GridPoint<double, Axes>& point) const {
    bool is_placed = slot > slot_ && Rules == rules_ && Axes == axes_ && grid.form == form_;
    MP_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      is_placed &= point_[axis] == to_bits(point.at[axis]);
      point_[axis] = to_bits(point.at[axis]);
    }
    slot_ = slot;
    rules_ = Rules;
    axes_ = Axes;
    form_ = grid.form;
    double found = not_a_number();
    if (MP_USUAL(grid.form != 0)) {
      if (!is_placed) {
        place_.find<Rules>(grid, point);
      }
      found = grid.is_float != 0 ? place_.value<Rules, Axes, float, float4>(grid)
                                 : place_.value<Rules, Axes, double, double2>(grid);
    }
    return MP_USUAL(!is_nan(found)) ? found : grid_value<Rules>(grid, point);
  }

 private:
  // These describe the last look-up, so that the next can reuse its place.
  mutable int slot_ = 0;
  mutable std::uint32_t rules_ = 0;
  mutable int axes_ = 0;
  mutable std::uint32_t form_ = 0;
  mutable std::uint64_t point_[MP_MAX_AXES]{};
  mutable FieldPlace place_;
};

}  // namespace mp::detail
