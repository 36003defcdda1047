// Paths' results in host memory, on their way from a back end to a file.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"

namespace manypaths {

// Path i of scenario s is entry s * scenario_stride + i of each array.
struct PathBlock {
  Range paths;
  std::uint64_t scenario_stride = 0;
  std::vector<const double*> columns;     // if the run stores paths
  std::vector<const double*> state_rows;  // if it saves their state
  std::vector<const double*> draws;       // if it stores paths that draw parameters
  const std::uint8_t* status = nullptr;
  const std::int64_t* steps_taken = nullptr;
};

struct TrajectoryPiece {
  std::size_t scenario;
  std::size_t column;
  std::size_t time;
  std::uint64_t first;  // position in the run
  std::span<const double> values;

  // Its row in an array of [scenario][column][time][path].
  [[nodiscard]] std::size_t row(std::size_t columns, std::size_t times) const {
    return (scenario * columns + column) * times + time;
  }
};

}  // namespace manypaths
