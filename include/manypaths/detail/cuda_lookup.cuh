// A step's look-ups on the GPU: the bits of interpolation.hpp, without its divisions and clamps.
#pragma once

#include <manypaths/detail/interpolation.hpp>

namespace mp::detail {

// A cell, and its lower node. A thread keeps the last one on a time axis, since the next step is
// likely to be in it too.
template <class Scalar>
struct Cursor {
  IndexedCell<Scalar> cell{infinity, 0, 0, -infinity};
  int low = 0;
};

template <class Scalar>
MP_DEVICE Cursor<Scalar> find_cell(const Scalar* numbers, const AxisLayout<Scalar>& axis,
                                   Scalar x) {
  const int place = (bucket_key(x - axis.origin) >> axis.key_shift) + axis.key_to_entry;
  using Bits = std::conditional_t<is_single<Scalar>, int2, int4>;
  const Bits bits = reinterpret_cast<const Bits*>(
      numbers)[::max(::min(place, axis.last_entry), axis.first_entry)];
  GuideEntry<Scalar> entry;
  std::memcpy(&entry, &bits, sizeof entry);
  const int rank = static_cast<int>(entry.rank) + (entry.node <= x ? 1 : 0);
  return {reinterpret_cast<const IndexedCell<Scalar>*>(numbers)[axis.cells + rank],
          ::max(rank - 1, 0)};
}

// As a call it stays behind its branch. Inline, its instructions would be issued at every step.
template <class Scalar>
__device__ __noinline__ Cursor<Scalar> outlined_find_cell(const Scalar* numbers,
                                                          const AxisLayout<Scalar>* axis,
                                                          Scalar x) {
  return find_cell(numbers, *axis, x);
}

template <int Axes, class Scalar>
__device__ __noinline__ Scalar outlined_value(const Scalar* numbers,
                                              const TableLayout<Scalar>* layout, Scalar x,
                                              Scalar y) {
  return interpolate<Axes, false>(Table<Scalar>{numbers, *layout}, x, y);
}

// A point's share of the way through a cell. Brisebarre, Muller and Raina (2004) prove that one
// correction rounds the product with the inverse as a division would, unless something underflows.
template <class Scalar>
struct Share {
  MP_DEVICE Share(const IndexedCell<Scalar>& cell, Scalar x)
      : distance(x - cell.start), value(distance * cell.inverse_width) {
    if constexpr (!is_single<Scalar>) {
      value = fma(fma(-cell.width, value, distance), cell.inverse_width, value);
    }
  }

  // For a point in the cell. A share that rounds to 1 needs the care of `blend`.
  [[nodiscard]] MP_DEVICE bool is_exact() const {
    if constexpr (is_single<Scalar>) {
      return true;
    } else {
      return is_smaller(value, 1) & (!is_smaller(distance, tiny) | (distance == 0));
    }
  }

  // Whether it is exact, and the point is beyond the cell's start.
  [[nodiscard]] MP_DEVICE bool is_exact_and_inward() const {
    if constexpr (is_single<Scalar>) {
      return distance > 0;
    } else {
      return is_smaller(value, 1) &
             (static_cast<int>(high_word(distance)) > static_cast<int>(high_word(tiny)));
    }
  }

  static constexpr double tiny = 0x1p-255;

  Scalar distance;
  Scalar value;
};

template <class Scalar>
struct QuickLookup {
  // The first few tables get cursors.
  static constexpr int cursor_count = 3;

  template <int Index, int Axes, int TimeAxis, class X, class Y>
  [[nodiscard]] MP_DEVICE auto value(const Table<Scalar>& table, X x, Y y, Scalar /*time*/) const {
    if constexpr (!std::is_same_v<X, Scalar> || !std::is_same_v<Y, Scalar>) {
      return interpolate<Axes, false>(table, x, y);  // with a derivative
    } else {
      return quick_value<Index, Axes, (Index < cursor_count ? TimeAxis : -1)>(table, x, y);
    }
  }

  template <int Index, int Axes, int TimeAxis>
  [[nodiscard]] MP_DEVICE Scalar quick_value(const Table<Scalar>& table, Scalar x, Scalar y) const {
    const TableLayout<Scalar>& layout = table.layout;
    Scalar point[] = {x, y};
    int lows[2]{};
    Scalar shares[2];
    if constexpr (is_single<Scalar>) {
      MP_UNROLL
      for (int axis = 0; axis < Axes; ++axis) {
        point[axis] =
            min(max(point[axis], layout.axes[axis].first_node), layout.axes[axis].last_node);
      }
    }
    // A cursor holds a cell only if its table is tame.
    if constexpr (TimeAxis >= 0) {
      Cursor<Scalar>& cursor = cursors[Index];
      Share<Scalar> share(cursor.cell, point[TimeAxis]);
      if (__builtin_expect(!(share.is_exact_and_inward() & (point[TimeAxis] < cursor.cell.end)),
                           0)) {
        if (!layout.is_tame) {
          return outlined_value<Axes>(table.numbers, &layout, x, y);
        }
        cursor = outlined_find_cell(table.numbers, &layout.axes[TimeAxis], point[TimeAxis]);
        share = {cursor.cell, point[TimeAxis]};
        if (!share.is_exact()) {
          return outlined_value<Axes>(table.numbers, &layout, x, y);
        }
      }
      lows[TimeAxis] = cursor.low;
      shares[TimeAxis] = share.value;
    } else if (!layout.is_tame) {
      return outlined_value<Axes>(table.numbers, &layout, x, y);
    }
    bool is_exact = true;
    MP_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      if (axis != TimeAxis) {
        const Cursor<Scalar> place = find_cell(table.numbers, layout.axes[axis], point[axis]);
        const Share<Scalar> share(place.cell, point[axis]);
        lows[axis] = place.low;
        shares[axis] = share.value;
        is_exact &= share.is_exact();
      }
    }
    const int columns = Axes == 1 ? 1 : layout.axes[1].count;
    const Scalar* values = table.numbers + (layout.values + lows[0] * columns + lows[1]);
    Scalar found = 0;
    if constexpr (Axes == 1) {
      found = between(values[0], values[1], shares[0]);
    } else {
      const Scalar* next = values + columns;
      found = between(between(values[0], values[1], shares[1]),
                      between(next[0], next[1], shares[1]), shares[0]);
    }
    if (__builtin_expect(!is_exact, 0)) {
      found = outlined_value<Axes>(table.numbers, &layout, x, y);
    }
    return found;
  }

  MP_DEVICE static Scalar between(Scalar a, Scalar b, Scalar share) { return fma(share, b - a, a); }

  Cursor<Scalar>* cursors;
};

}  // namespace mp::detail
