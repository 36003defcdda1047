// The bins of a run's tallies.
#pragma once

#include <manypaths/abi.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace manypaths {

// The limit counts the cells of all tallies and scenarios. Each cell takes 512 bytes, in memory and
// in the file.
inline constexpr std::uint64_t max_score_cells = 1 << 20;

struct MeshAxis {
  std::string name;
  std::vector<double> edges;  // rising; the outer ones may be infinite
  bool is_even = false;

  [[nodiscard]] std::size_t bins() const { return edges.size() - 1; }
};

struct Mesh {
  std::string name;
  std::string title{};   // in messages
  std::size_t slot = 0;  // among the model's declarations
  std::vector<MeshAxis> axes;
  double quantum = 0x1p-52;   // the weight of one unit of its sums
  std::size_t first_sum = 0;  // among those of all tallies

  [[nodiscard]] std::size_t cells() const {
    std::size_t count = 1;
    for (const MeshAxis& axis : axes) {
      count = std::min(count * axis.bins(), max_score_cells * max_score_cells);
    }
    return count;
  }
  [[nodiscard]] std::size_t end_sum() const { return first_sum + cells() + MP_EXTRA_SUMS; }
};

}  // namespace manypaths
