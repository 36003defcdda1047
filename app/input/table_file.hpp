#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "input/labelled_table.hpp"
#include "input/table_columns.hpp"
#include "plan/plan.hpp"

namespace manypaths {

// The FILE or FILE:COLUMN,COLUMN of --table. A file whose whole name has the colon wins.
struct TableSource {
  explicit TableSource(const std::string& text);

  std::filesystem::path file;
  std::vector<std::string> columns;
};

// Reads a table from a CSV, NetCDF, HDF5 or .npy file. The table is still to be surveyed.
InputTable read_table_file(const TableSource& source, const TableRequest& request,
                           const TimeScale& scale, Diagnostics& notes);

// A list of points has a column for each axis, and then the value. A surface may instead be a grid,
// with x down its first column and y along its first row. Rows come in any order, and so may
// columns that the header or the source names. A list gives `headers` those of its axes and its
// value.
InputTable read_csv_table(const TableSource& source, const TableRoles& roles,
                          const TimeScale& scale, Diagnostics& notes,
                          std::vector<std::string>* headers = nullptr);

}  // namespace manypaths
