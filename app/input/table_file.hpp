#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "design/design.hpp"
#include "input/table_columns.hpp"

namespace manypaths {

// The FILE or FILE:COLUMN,COLUMN of --table. A file whose whole name has the colon wins.
struct TableSource {
  explicit TableSource(const std::string& text);

  std::filesystem::path file;
  std::vector<std::string> columns;
};

// A curve is two columns: x and the value. A surface is a grid, with x down its first column and y
// along its first row, or three columns under a header: x, y and the value. Rows come in any order,
// and so may columns that the header or the source names.
InputTable read_table_file(const TableSource& source, const TableRoles& roles, Diagnostics& notes);

}  // namespace manypaths
