// Which columns of a CSV hold a table's axes and its value, and which way round a grid lies.
#pragma once

#include <string>
#include <vector>

#include "input/csv_table.hpp"

namespace manypaths {

// The names of a table's axes in the model's order, and then its own.
using TableRoles = std::vector<std::string>;

// Whether an axis of this name takes tenors and dates.
bool is_time_axis(const std::string& name);

// Whether a header names one of the roles, or hints at one.
bool suits_table(const std::string& header, const TableRoles& roles);

// Whether two names are the same but for their case, or for a usual short form such as lon.
bool is_same_axis(const std::string& one, const std::string& other);

// The column of each role, from the user's list of headers.
std::vector<std::size_t> named_columns(const CsvTable& csv,
                                       const std::vector<std::string>& headers);

// Finds the column of each role from the file alone. A header that holds a role's name takes that
// role, and the other columns from `first` on take the other roles in order. A header that only
// hints at another role than it would get is refused.
std::vector<std::size_t> infer_columns(const CsvTable& csv, std::size_t first,
                                       const TableRoles& roles, Diagnostics& notes);

// Whether a grid's corner says that the second axis runs down the first column.
bool corner_names_second_axis(const CsvTable& csv, const std::string& corner,
                              const TableRoles& roles);

}  // namespace manypaths
