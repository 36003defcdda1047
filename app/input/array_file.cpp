#include "input/array_file.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "input/binary_array.hpp"
#include "input/csv_table.hpp"
#include "input/labelled_matrix.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

// Without names, pandas heads the columns 0, 1, 2 and so on.
bool starts_with_column_numbers(const CsvTable& csv) {
  for (std::size_t column = 0; column < csv.columns(); ++column) {
    if (csv.text(0, column) != std::to_string(column)) {
      return false;
    }
  }
  return csv.header().empty() && csv.rows() > 1;
}

// Names that are numbers make the first row look like data. An empty corner shows that they are
// not, and so does a square matrix below them.
bool has_numbers_for_names(const CsvTable& csv) {
  if (starts_with_column_numbers(csv) && csv.rows() != csv.columns()) {
    if (csv.columns() == 1 || csv.rows() != csv.columns() + 1) {
      refuse(
          "{}:{}: this row could be data, or the column numbers that pandas writes; put names in "
          "their place, or above them if they are data",
          csv.file(), csv.line(0));
    }
    return true;
  }
  return csv.header().empty() && csv.rows() > 1 && csv.columns() > 1 &&
         is_index_name(csv.text(0, 0));
}

// A name whose value is missing looks just like a title.
void check_line_above(const CsvTable& csv) {
  if (csv.header().empty() && csv.has_text_just_above()) {
    refuse(
        "{}:{}: this could be a title, or a name without its value; give the value, or leave a "
        "blank line below the title",
        csv.file(), csv.line(0) - 1);
  }
}

}  // namespace

std::vector<std::vector<double>> read_array_file(const std::filesystem::path& file,
                                                 Diagnostics& notes) {
  if (kind_of(TableSource(file).file) != FileKind::text) {
    return read_binary_rows(file, notes);
  }
  const CsvTable csv(file, {}, notes);
  const std::size_t first_row = has_numbers_for_names(csv) ? 1 : 0;
  const auto name_of = [&](std::size_t column) {
    return first_row > 0 ? csv.text(0, column) : csv.header()[column];
  };
  const bool has_header = first_row > 0 || !csv.header().empty();
  const bool has_index =
      has_header && csv.columns() > 1 && (is_index_name(name_of(0)) || is_label_name(name_of(0)));
  std::vector<std::size_t> columns;
  std::vector<std::size_t> label_columns;
  for (std::size_t column = 0; column < csv.columns(); ++column) {
    ((column == 0 && has_index) || csv.has_labels(column) ? label_columns : columns)
        .push_back(column);
  }
  std::vector<std::vector<double>> rows;
  std::vector<std::string> labels;
  for (std::size_t row = first_row; row < csv.rows(); ++row) {
    labels.push_back(label_columns.empty() ? "" : csv.text(row, label_columns[0]));
    if (labels.size() > 2 && is_total_name(labels.back())) {
      refuse("{}:{}: this row looks like a total of the others; delete it", csv.file(),
             csv.line(row));
    }
    if (rows.empty() || columns.size() > 1) {
      rows.emplace_back();
    }
    for (const std::size_t column : columns) {
      rows.back().push_back(csv.number(row, column));
    }
  }
  if (!label_columns.empty()) {
    check_line_above(csv);
  }
  if (has_header && !label_columns.empty()) {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), name_of);
    align_columns(rows, labels, names, csv.file(), notes);
  }
  if (has_header || !label_columns.empty()) {
    notes.note("skipped_names",
               fmt::format("{}: read {} of {}, and skipped the names around them", csv.file(),
                           counted(rows.size(), "row"), counted(rows[0].size(), "number")));
  }
  return rows;
}

}  // namespace manypaths
