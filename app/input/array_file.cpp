#include "input/array_file.hpp"

#include <algorithm>
#include <cctype>

#include "core/errors.hpp"
#include "input/binary_array.hpp"
#include "input/csv_table.hpp"
#include "input/labelled_matrix.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

bool is_text(const std::string& cell) { return !read_number(cell).is_number(); }

// A value that is missing is no name, and neither is one without a letter, such as $100.
bool is_name(const std::string& cell) {
  const auto is_envelope = [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0xc3; };
  const bool is_date = std::ranges::count(cell, '-') + std::ranges::count(cell, '/') == 2;
  return is_text(cell) && (is_date || std::ranges::any_of(cell, is_envelope)) &&
         !is_missing_value(cell);
}

// A cell such as 1OO may be a name or a slip of the pen. It is in doubt if no other name is there.
void report_names(const CsvTable& csv, const std::vector<std::string>& top, bool has_row_names,
                  const std::vector<std::vector<double>>& rows, Diagnostics& notes) {
  if (top.empty() && !has_row_names) {
    return;
  }
  const std::string reading =
      fmt::format("{}: read {} of {}, and took the first {} for names", csv.file(),
                  counted(rows.size(), "row"), counted(rows[0].size(), "number"),
                  top.empty()     ? "column"
                  : has_row_names ? "row and column"
                                  : "row");
  const std::string first = top.empty() ? csv.text(0, 0) : top[0];
  const bool is_only_name =
      top.size() == 1 || (top.empty() && csv.rows() == 1) ||
      (csv.header().empty() && !top.empty() && !is_index_name(first) && is_text(first));
  const bool has_digit = first.find_first_of("0123456789") != std::string::npos &&
                         !is_one_of(first, "v1 x1 var1 column1");
  if (is_only_name && (has_digit || (csv.header().empty() && !top.empty()))) {
    notes.warn("possible_header",
               reading + "; check that " + quote(first) + " is a name, and not a mistyped number");
  } else if (top.empty() && csv.line(0) > 1) {
    notes.warn(
        "possible_header",
        reading + "; check that the text above is a title, and not a name without its value");
  } else {
    notes.note("skipped_names", reading);
  }
}

// Without names, pandas heads the columns 0, 1, 2 and so on.
bool starts_with_column_numbers(const CsvTable& csv) {
  for (std::size_t column = 0; column < csv.columns(); ++column) {
    if (csv.text(0, column) != std::to_string(column)) {
      return false;
    }
  }
  return csv.header().empty() && csv.rows() > 1;
}

// The names above the columns; none if the file has no such row.
std::vector<std::string> column_names(const CsvTable& csv, std::size_t first_row) {
  std::vector<std::string> names = csv.header();
  if (first_row > 0) {
    names.resize(csv.columns());
    for (std::size_t column = 0; column < csv.columns(); ++column) {
      names[column] = csv.text(0, column);
    }
  }
  return names;
}

}  // namespace

std::vector<std::vector<double>> read_array_file(const std::filesystem::path& file,
                                                 Diagnostics& notes) {
  if (kind_of(TableSource(file).file) != FileKind::text) {
    return read_binary_rows(file, notes);
  }
  const CsvTable csv(file, {.header_is_first = true}, notes);
  // Names that are numbers make the first row look like data, but for its corner.
  const bool has_corner =
      csv.header().empty() && csv.rows() > 1 && csv.columns() > 1 &&
      (is_index_name(csv.text(0, 0)) || (is_name(csv.text(0, 0)) && !is_text(csv.text(1, 0))));
  const bool is_square_below = csv.columns() > 1 && csv.rows() == csv.columns() + 1;
  const std::size_t first_row =
      has_corner || (starts_with_column_numbers(csv) && is_square_below) ? 1 : 0;
  if (first_row == 0 && starts_with_column_numbers(csv) && csv.rows() != csv.columns()) {
    notes.warn("possible_header", csv.file() +
                                      ": the first row is read as data; if it is pandas' column "
                                      "numbers, save the file with header=False");
  }
  const std::vector<std::string> top = column_names(csv, first_row);
  const bool has_row_names = csv.columns() > 1 && (has_corner || is_name(csv.text(first_row, 0)) ||
                                                   (!top.empty() && is_index_name(top[0])));
  const std::size_t first_column = has_row_names ? 1 : 0;
  const bool is_list = csv.columns() == first_column + 1;
  std::vector<std::vector<double>> rows(is_list ? 1 : csv.rows() - first_row);
  for (std::size_t row = first_row; row < csv.rows(); ++row) {
    if (has_row_names && row > first_row + 1 && is_one_of(csv.text(row, 0), "total sum")) {
      refuse("{}:{}: this row looks like a total of the others; delete it", csv.file(),
             csv.line(row));
    }
    for (std::size_t column = first_column; column < csv.columns(); ++column) {
      rows[is_list ? 0 : row - first_row].push_back(csv.number(row, column));
    }
  }
  if (has_row_names && !top.empty()) {
    std::vector<std::string> side;
    for (std::size_t row = first_row; row < csv.rows(); ++row) {
      side.push_back(csv.text(row, 0));
    }
    align_columns(rows, side, {top.begin() + 1, top.end()}, csv.file(), notes);
  }
  report_names(csv, top, has_row_names, rows, notes);
  return rows;
}

}  // namespace manypaths
