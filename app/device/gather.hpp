#pragma once

#include <cstdint>
#include <manypaths/detail/compiler.hpp>

namespace manypaths {

// The arrays of paths that lie side by side in a processor's memory, without gaps.
struct PathArrays {
  std::uint64_t paths;
  double* state;  // [number][path]
  std::uint8_t* status;
  std::int64_t* steps_taken;
};

// Makes each path i of `to` a copy of path indices[i] of `from`.
struct Gather {
  PathArrays to;
  PathArrays from;
  std::uint64_t state_rows;
  const std::uint32_t* indices;

  MP_FN void copy_number(std::uint64_t row, std::uint64_t i) const {
    to.state[row * to.paths + i] = from.state[row * from.paths + indices[i]];
  }
  MP_FN void copy_ending(std::uint64_t i) const {
    to.status[i] = from.status[indices[i]];
    to.steps_taken[i] = from.steps_taken[indices[i]];
  }
};

}  // namespace manypaths
