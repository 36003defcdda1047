// The bins of a run's tallies.
#pragma once

#include <manypaths/abi.h>

#include <string>
#include <vector>

#include "design/settings.hpp"

namespace manypaths {

// Over all tallies and scenarios. Each cell takes 512 bytes, in memory and in the file.
inline constexpr std::uint64_t most_tally_cells = 1 << 20;

struct MeshAxis {
  std::string name;
  std::vector<double> edges;  // rising; the outer ones may be infinite
  bool is_even = false;

  [[nodiscard]] std::size_t bins() const { return edges.size() - 1; }
};

struct Mesh {
  std::string name;
  std::vector<MeshAxis> axes;
  double quantum = 0x1p-52;   // the weight of one unit of its sums
  std::size_t first_sum = 0;  // among those of all tallies

  [[nodiscard]] std::size_t cells() const;
  [[nodiscard]] std::size_t end_sum() const { return first_sum + cells() + MP_EXTRA_SUMS; }
};

// The bins of an axis that is summed over.
inline constexpr const char* one_bin = "-inf,inf";

// From settings whose bins name every axis of each scored tally, in the model's order.
std::vector<Mesh> meshes_of(const Settings& settings);

}  // namespace manypaths
