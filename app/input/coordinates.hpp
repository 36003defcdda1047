// Which coordinate and which dimension of a variable stand for each axis of a table.
#pragma once

#include "input/stored_variable.hpp"

namespace manypaths {

struct AxisMatch {
  const StoredVariable* coordinate = nullptr;
  std::size_t dimension = 0;
};

// A match for each axis. `chosen` is empty, or the user's name of each axis's coordinate. Any other
// dimensions have the length 1. It refuses where more than one pairing is possible.
std::vector<AxisMatch> match_axes(const VariableSet& set, const StoredVariable& variable,
                                  const std::vector<std::string>& axes,
                                  const std::vector<std::string>& chosen);

// What Python calls a dimension that the user has not named.
inline std::string unnamed_dimension(std::size_t place) { return "axis " + std::to_string(place); }

}  // namespace manypaths
