// Reading a table that abi.h lays out: linear between its nodes, and flat beyond its edges.
#pragma once

#include <manypaths/math/basic.hpp>

namespace mp::detail {

// A point lies `share` of the way from one node to the next, or to the same one on an axis of one.
struct Bracket {
  int low;
  int high;
  double share;
};

// Bisection that stays within the nodes whatever x is; a NaN gives a NaN share.
MP_FN Bracket bracket(const double* nodes, int count, double x) {
  int low = 0;
  for (int cells = count - 1; cells > 1; cells -= cells / 2) {
    low += nodes[low + cells / 2] <= x ? cells / 2 : 0;
  }
  if (count == 1) {
    return {0, 0, is_nan(x) ? x : 0};
  }
  return {low, low + 1, clamp((x - nodes[low]) / (nodes[low + 1] - nodes[low]), 0, 1)};
}

// Exact at both ends.
MP_FN double blend(double a, double b, double share) {
  return share == 1 ? b : mp::fma(share, b - a, a);
}

// The four values around a point.
struct Cell {
  MP_FN Cell(const double* tables, int index, double x, double y) {
    const double* table = tables + static_cast<int>(tables[index]);
    const int rows = static_cast<int>(table[0]);
    const int columns = static_cast<int>(table[1]);
    row_nodes = table + 2;
    column_nodes = row_nodes + rows;
    row = bracket(row_nodes, rows, x);
    column = bracket(column_nodes, columns, y);
    low = column_nodes + columns + row.low * columns;
    high = column_nodes + columns + row.high * columns;
  }

  [[nodiscard]] MP_FN double along(const double* values) const {
    return blend(values[column.low], values[column.high], column.share);
  }
  [[nodiscard]] MP_FN double value() const { return blend(along(low), along(high), row.share); }

  const double* row_nodes;
  const double* column_nodes;
  Bracket row;
  Bracket column;
  const double* low;
  const double* high;
};

MP_FN double interpolate(const double* tables, int index, double x, double y) {
  return Cell(tables, index, x, y).value();
}

}  // namespace mp::detail
