#pragma once

#include <filesystem>
#include <vector>

#include "model/parameters.hpp"

namespace manypaths {

// A TOML file whose top-level keys are parameters: numbers, booleans, arrays and arrays of rows.
// Each setting's origin is its file and line.
std::vector<ParameterValue> read_parameter_file(const std::filesystem::path& file);

}  // namespace manypaths
