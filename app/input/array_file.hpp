// --set NAME=@FILE: a parameter's array or matrix, from CSV.
#pragma once

#include <filesystem>
#include <vector>

#include "core/diagnostic.hpp"

namespace manypaths {

// The numbers, row by row, without any names above the columns or before the rows. A single column
// comes as a single row.
std::vector<std::vector<double>> read_array_file(const std::filesystem::path& file,
                                                 Diagnostics& notes);

}  // namespace manypaths
