// A step's look-ups on the GPU: the bits of interpolation.hpp, without its divisions and clamps.
// A look-up is straight code that tests its own assumptions, and one rare call if they fail.
#pragma once

#include <manypaths/detail/tables/interpolation.hpp>

namespace mp::detail {

// Reads the first bytes of item number `offset` as a Part, in one load.
template <class Part, class Item>
MP_DEVICE Part load_part(const Item* items, int offset) {
  using Bits = std::conditional_t<sizeof(Part) == 8, int2, int4>;
  const Bits bits = *reinterpret_cast<const Bits*>(items + offset);
  Part part;
  std::memcpy(static_cast<void*>(&part), &bits, sizeof part);
  return part;
}

template <int Axes, bool MayBeGrid, class Scalar>
__device__ __noinline__ Scalar outlined_value(const Scalar* numbers,
                                              const TableLayout<Scalar>* layout,
                                              const mp_grid* grid, Scalar x, Scalar y) {
  const Table<Scalar> table{numbers, *layout, grid};
  return MayBeGrid ? any_table_value<Axes>(table, x, y) : interpolate<Axes, false>(table, x, y);
}

// Places a point in one table, an axis at a time.
template <int Axes, class Scalar>
struct CellLocator {
  template <int Axis>
  MP_DEVICE void at_step(int step) {
    const auto place =
        load_part<TimePlace<Scalar>>(items<TimePlace<Scalar>>(), table.layout.time_places + step);
    shares[Axis] = place.share;
    offset += place.offset;
  }

  // Places x on an axis, and returns its rank. In doubles only keys are compared, so a point just
  // below a node gets the cell above it. Its negative distance then clears is_exact.
  template <int Axis>
  MP_DEVICE int at_point(Scalar x) {
    const AxisLayout<Scalar>& axis = table.layout.axes[Axis];
    if constexpr (is_single<Scalar>) {
      x = min(max(x, axis.first_node), axis.last_node);
    }
    const int key = bucket_key(x - axis.origin);
    int place = ::min((key >> axis.key_shift) + axis.key_to_entry, axis.last_entry);
    if constexpr (!is_single<Scalar>) {
      place = ::max(place, axis.first_entry);
    }
    auto [rank, node] = load_part<int2>(items<GuideEntry<Scalar>>(), place);
    asm("{ .reg .pred p; setp.le.f32 p, %1, %2; @p add.s32 %0, %0, 1; }"
        : "+r"(rank)
        : "f"(__int_as_float(node)), "f"(__int_as_float(is_single<Scalar> ? bucket_key(x) : key)));
    offset += table.layout.offset(Axis, Axes, rank);
    shares[Axis] = share_of(axis.cells + rank, x);
    return rank;
  }

  // Brisebarre, Muller and Raina (2004) prove that one correction rounds the product with the
  // inverse as a division would, unless something underflows. A share that rounds to 1 needs the
  // care of `blend`.
  MP_DEVICE Scalar share_of(int cell, Scalar x) {
    const auto* cells = items<IndexedCell<Scalar>>();
    const auto [node, inverse_width] = load_part<IndexedCell<Scalar>>(cells, cell);
    const Scalar distance = x - node;
    Scalar share = distance * inverse_width;
    if constexpr (!is_single<Scalar>) {
      const Scalar width = (cells + cell)[1].start - node;
      share = fma(fma(-width, share, distance), inverse_width, share);
      is_exact &=
          is_smaller(share, 1) & ((bucket_key(distance) > bucket_key(0x1p-255)) | (distance == 0));
    }
    return share;
  }

  [[nodiscard]] MP_DEVICE Scalar value() const {
    const auto segment = [&](int at) {
      return load_part<Segment<Scalar>>(items<Segment<Scalar>>(), at);
    };
    const auto along = [&](const auto& row) { return fma(shares[Axes - 1], row.rise, row.value); };
    const Segment<Scalar> own = segment(offset);
    const Scalar first = along(own.rows[0]);
    if constexpr (Axes == 1) {
      return first;
    } else if constexpr (Segment<Scalar>::row_count == 2) {
      return fma(shares[0], along(own.rows[1]) - first, first);
    } else {
      return fma(shares[0], along(segment(offset + table.layout.pitch).rows[0]) - first, first);
    }
  }

  template <class Item>
  [[nodiscard]] MP_DEVICE const Item* items() const {
    return reinterpret_cast<const Item*>(table.numbers);
  }

  const Table<Scalar>& table;
  Scalar shares[Axes]{};
  int offset = 0;  // of the segment
  bool is_exact = true;
};

__device__ __noinline__ inline Bracket<double, int> outlined_bracket(const double* numbers,
                                                                     const AxisLayout<double>* axis,
                                                                     double x) {
  const auto [low, high, share] = bracket<false>(numbers, *axis, x);
  return {static_cast<int>(low), static_cast<int>(high), share};
}

// Returns the Cell of interpolation.hpp, for code that needs the nodes around a point.
template <int Axes>
MP_DEVICE Cell<Axes, false, double, int> quick_cell(const Table<double>& table, double x,
                                                    double y) {
  Bracket<double, int> at[2]{};
  bool is_found = false;
  if (table.layout.has_gpu_index) {
    CellLocator<Axes, double> locator{table};
    const auto around = [&](int axis, int rank) -> Bracket<double, int> {
      const int count = table.layout.axes[axis].count;
      const int high = ::min(::max(rank, 1), count - 1);
      return {::max(high - 1, 0), high, rank == count && high > 0 ? 1 : locator.shares[axis]};
    };
    at[0] = around(0, locator.template at_point<0>(x));
    if constexpr (Axes == 2) {
      at[1] = around(1, locator.template at_point<1>(y));
    }
    is_found = locator.is_exact;
  }
  if (__builtin_expect(!is_found, 0)) {
    at[0] = outlined_bracket(table.numbers, &table.layout.axes[0], x);
    if constexpr (Axes == 2) {
      at[1] = outlined_bracket(table.numbers, &table.layout.axes[1], y);
    }
  }
  return {table, at[0], at[1]};
}

// With `AllIndexed`, the kernel runs only if every table has its index for the GPU.
template <class Scalar, bool AllIndexed>
struct QuickLookup {
  // nvcc 12.0 shows the host compiler a version that returns void, so [[nodiscard]] would warn.
  template <int Axes, int TimeAxis, class X, class Y>
  MP_DEVICE auto value(const Table<Scalar>& table, int /*slot*/, X x, Y y,
                       [[maybe_unused]] Scalar time) const {
    if constexpr (!std::is_same_v<X, Scalar> || !std::is_same_v<Y, Scalar>) {
      return any_table_value<Axes>(table, x, y);  // with a derivative
    } else {
      Scalar found = 0;
      bool is_found = false;
      if (AllIndexed || table.layout.has_gpu_index) {
        CellLocator<Axes, Scalar> locator{table};
        place<0, TimeAxis>(locator, x, time);
        if constexpr (Axes == 2) {
          place<1, TimeAxis>(locator, y, time);
        }
        found = locator.value();
        is_found = locator.is_exact;
      }
      if (__builtin_expect(!is_found, 0)) {
        found = outlined_value<Axes, !AllIndexed>(table.numbers, &table.layout,
                                                  AllIndexed ? nullptr : table.grid, x, y);
      }
      return found;
    }
  }

  // Where a model passes in.time(), the compiler settles the test.
  template <int Axis, int TimeAxis, int Axes>
  MP_DEVICE void place(CellLocator<Axes, Scalar>& locator, Scalar point, Scalar time) const {
    if (Axis == TimeAxis && to_bits(point) == to_bits(time)) {
      locator.template at_step<Axis>(step);
    } else {
      locator.template at_point<Axis>(point);
    }
  }

  int step;
};

}  // namespace mp::detail
