// Reading a table: linear between its nodes, and flat beyond its edges. This is the definition, and
// the CPU's code; cuda/lookup.cuh gives the same bits with fewer instructions.
#pragma once

#include <manypaths/detail/tables/grid_lookup.hpp>
#include <manypaths/detail/tables/layout.hpp>

namespace mp::detail {

template <class Scalar>
struct Table {
  const Scalar* numbers;
  const TableLayout<Scalar>& layout;
  const mp_grid* grid = nullptr;  // if the layout says that it is one
};

// Clamps x to the axis. A NaN gives the first node. The selects are of plain numbers, which g++ can
// vectorise.
template <class Scalar>
MP_FN Scalar held_inside(const AxisLayout<Scalar>& axis, Scalar x) {
  const auto point = static_cast<Plain<Scalar>>(x);
  const auto first = static_cast<Plain<Scalar>>(axis.first_node);
  const auto last = static_cast<Plain<Scalar>>(axis.last_node);
  const auto raised = point > first ? point : first;
  return raised < last ? raised : last;
}

// The rank of a point within the axis, and one of the two nodes around it.
template <class Scalar>
struct Ranked {
  Rank<Scalar> rank;
  Rank<Scalar> near;  // the number of that node
  Scalar near_node;
};

// Code that is `Guided` runs only if the axis has a guide, and has no loop or branch.
template <bool Guided, class Scalar>
MP_FN Ranked<Scalar> rank_inside(const Scalar* numbers, const AxisLayout<Scalar>& axis, Scalar x) {
  if (Guided || axis.first_entry != 0) {
    const auto key = to_bits(x - axis.origin) >> (axis.key_shift + (is_single<Scalar> ? 0 : 32));
    const GuideEntry<Scalar>& entry = reinterpret_cast<const GuideEntry<Scalar>*>(
        numbers)[static_cast<Rank<Scalar>>(key) + axis.key_to_entry];
    return {entry.rank() + (entry.node <= x ? 1 : 0), entry.rank(), entry.node};
  }
  int low = 0;
  for (int left = axis.count; left > 1; left -= left / 2) {
    low += numbers[axis.nodes + low + left / 2] <= x ? left / 2 : 0;
  }
  return {low + 1, low, numbers[axis.nodes + low]};
}

// A point lies `share` of the way from one node to the next. A NaN gives a NaN share.
template <class Scalar, class Index = Rank<Scalar>>
struct Bracket {
  Index low;
  Index high;  // in doubles, the same as `low` on an axis of one node
  Scalar share;
};

template <bool Guided, class Scalar>
MP_FN Bracket<Scalar> bracket(const Scalar* numbers, const AxisLayout<Scalar>& axis, Scalar x) {
  const auto [rank, near, near_node] = rank_inside<Guided>(numbers, axis, held_inside(axis, x));
  if constexpr (is_single<Scalar>) {
    const IndexedCell<Scalar>& cell =
        (reinterpret_cast<const IndexedCell<Scalar>*>(numbers) + axis.cells)[rank];
    return {rank - 1, rank,
            (clamp(x, axis.first_node, axis.last_node) - cell.start) * cell.inverse_width};
  } else {
    const double* nodes = numbers + axis.nodes;
    const std::int64_t high = rank < axis.count ? rank : axis.count - 1;
    const std::int64_t low = high - (axis.count > 1 ? 1 : 0);
    const double far_node = nodes[low + high - near];
    const double start = near == low ? near_node : far_node;
    const double end = near == low ? far_node : near_node;
    const double share = clamp((x - start) / (end - start), 0, 1);
    const double only_node = is_nan(x) ? x : 0;
    return {low, high, high > low ? share : only_node};
  }
}

// Interpolates from a to b. In doubles it is exact at both ends.
template <class Scalar>
MP_FN Scalar blend(Scalar a, Scalar b, Scalar share) {
  if constexpr (is_single<Scalar>) {
    return fma(share, b - a, a);
  } else {
    return mix(a, b, share);
  }
}

// The four values around a point. A curve has two.
template <int Axes, bool Guided, class Scalar, class Index = Rank<Scalar>>
struct Cell {
  MP_FN Cell(const Table<Scalar>& table, Scalar x, Scalar y)
      : Cell(table, bracket<Guided>(table.numbers, table.layout.axes[0], x),
             Axes == 2 ? bracket<Guided>(table.numbers, table.layout.axes[1], y)
                       : Bracket<Scalar>{}) {}

  MP_FN Cell(const Table<Scalar>& table, const Bracket<Scalar, Index>& at_row,
             const Bracket<Scalar, Index>& at_column)
      : values(table.numbers + table.layout.values),
        columns(Axes == 1 ? 1 : table.layout.axes[1].count),
        row(at_row),
        column(at_column) {}

  [[nodiscard]] MP_FN Scalar along(Index at_row) const {
    const Scalar* line = values + at_row * columns;
    return Axes == 1 && is_single<Scalar>
               ? line[0]
               : blend(line[column.low], line[column.high], column.share);
  }
  [[nodiscard]] MP_FN Scalar value() const {
    return blend(along(row.low), along(row.high), row.share);
  }

  const Scalar* values;
  Index columns;
  Bracket<Scalar, Index> row;
  Bracket<Scalar, Index> column;
};

template <int Axes, bool Guided, class Scalar>
MP_FN Scalar interpolate(const Table<Scalar>& table, std::type_identity_t<Scalar> x,
                         std::type_identity_t<Scalar> y) {
  return Cell<Axes, Guided, Scalar>(table, x, y).value();
}

// The same for a table in any form.
template <int Axes, class Scalar, class X, class Y>
MP_FN CommonReal<X, Y> any_table_value(const Table<Scalar>& table, X x, Y y) {
  using Number = InDoubles<CommonReal<X, Y>>;
  if (table.layout.is_grid) {
    return large_table_value<Axes>(table.grid, static_cast<Number>(x), static_cast<Number>(y));
  }
  return interpolate<Axes, false>(table, x, y);
}

// How a context reads tables, unless its back end has a quicker way.
struct PlainLookup {
  template <int Axes, int TimeAxis>
  [[nodiscard]] MP_FN auto value(const auto& table, int /*slot*/, auto x, auto y,
                                 auto /*time*/) const {
    return any_table_value<Axes>(table, x, y);
  }
};

}  // namespace mp::detail
