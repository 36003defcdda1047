// Missing and packed values, by sections 2.5.1 and 8.1 of the CF conventions.
#pragma once

#include "input/stored_variable.hpp"

namespace manypaths {

// The numbers that a variable stands for, with NaN for those that are missing. The axes are its own
// dimensions, and their nodes count from 0. `what` names it in errors.
InputTable decode_values(const StoredVariable& variable, const std::string& what);

// Decodes a coordinate's values into a list. Its valid range is ignored: a coordinate has no
// missing values, and tools that cut or join files leave the old range behind.
std::vector<double> decode_nodes(StoredVariable coordinate, const std::string& what);

}  // namespace manypaths
