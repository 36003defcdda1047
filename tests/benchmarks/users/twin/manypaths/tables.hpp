// Evenly spaced tables whose sizes the compiler knows, so that a look-up needs no search. The sizes
// must be those that catalogue.py writes.
#pragma once

#include <cstddef>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "declarations.hpp"

namespace twin {

// A field holds float32 values on the unit cube. A curve's file has columns of nodes and values.
inline constexpr int frames = 16, rows = 256, columns = 256;
inline constexpr int field_size = frames * rows * columns;
inline constexpr int curve_size = 64;

struct alignas(16) Segment {
  double value, rise;
};

// All of a model's tables are of one kind, and lie one after another. All axes run from 0 to 1.
struct TableValues {
  std::vector<float> fields;
  std::vector<Segment> curves;
};

template <class T>
MP_FN T read_only(const T* address) {
#ifdef __CUDA_ARCH__
  return __ldg(address);
#else
  return *address;
#endif
}

struct Cell {
  int index;
  double share;
};

template <int Nodes>
MP_FN Cell locate(double x) {
  const double position = mp::min(mp::max(x, 0), 1) * (Nodes - 1);
  const int below = static_cast<int>(position);
  const int index = below < Nodes - 2 ? below : Nodes - 2;
  return {index, position - index};
}

MP_FN double blend(double from, double to, double share) { return from + share * (to - from); }

MP_FN double interpolate(const Segment* curve, double x) {
  const Cell cell = locate<curve_size>(x);
  const Segment segment = curve[cell.index];
  return segment.value + cell.share * segment.rise;
}

MP_FN double along_row(const float* node, double share) {
  return blend(read_only(node), read_only(node + 1), share);
}

MP_FN double within_frame(const float* node, double y_share, double x_share) {
  return blend(along_row(node, x_share), along_row(node + columns, x_share), y_share);
}

MP_FN double interpolate(const float* fields, int field, double time, double y, double x) {
  const Cell frame = locate<frames>(time), row = locate<rows>(y), column = locate<columns>(x);
  const float* node =
      fields + ((frame.index * rows + row.index) * columns + column.index) + field * field_size;
  return blend(within_frame(node, row.share, column.share),
               within_frame(node + rows * columns, row.share, column.share), frame.share);
}

// Appends the table in a .npy file, whose header ends at its first newline after the preamble.
inline void read_table(const std::string& name, TableValues& tables) {
  std::ifstream file(name, std::ios::binary);
  std::string header;
  std::getline(file.ignore(10), header);
  const auto take = [&](auto* to, std::size_t count) {
    if (!file.read(reinterpret_cast<char*>(to), count * sizeof *to) || file.peek() != EOF) {
      throw std::runtime_error(name + " is missing, or lacks the size that the twin was built for");
    }
  };
  if (header.find("<f4") != std::string::npos) {
    tables.fields.resize(tables.fields.size() + field_size);
    take(&tables.fields[tables.fields.size() - field_size], field_size);
    return;
  }
  double points[curve_size][2];
  take(points, curve_size);
  for (int i = 0; i + 1 < curve_size; ++i) {
    tables.curves.push_back({points[i][1], points[i + 1][1] - points[i][1]});
  }
}

template <class Model>
TableValues read_tables() {
  TableValues tables;
  if constexpr (requires { Model::table_files; }) {
    for (const char* name : Model::table_files) {
      read_table(name, tables);
    }
  }
  return tables;
}

}  // namespace twin
