#pragma once

#include <filesystem>

#include "plugin/simulation.hpp"

namespace manypaths {

// A curve is two columns: x and the value. A surface is a grid, with x down its first column and y
// along its first row, or three columns under a header: x, y and the value. Rows come in any order.
// `axes` is "x" or "x, y"; a file whose header names them the other way round is read that way.
InputTable read_table_file(const std::filesystem::path& file, std::string_view axes);

}  // namespace manypaths
