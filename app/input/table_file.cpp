#include "input/table_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/csv_table.hpp"

namespace manypaths {
namespace {

class Points {
 public:
  explicit Points(const CsvTable& csv) : file_(csv.file()) {}

  void add(double x, double y, double value, std::size_t line) {
    if (!values_.emplace(std::pair(x, y), value).second) {
      refuse("{}:{}: this repeats an earlier point, at {}", file_, line, x);
    }
    rows_.insert(x);
    columns_.insert(y);
  }

  [[nodiscard]] InputTable table() const {
    InputTable table{{rows_.begin(), rows_.end()}, {columns_.begin(), columns_.end()}, {}};
    for (const double x : rows_) {
      for (const double y : columns_) {
        if (!values_.contains({x, y})) {
          refuse("{}: the surface needs a whole grid, but has no value at ({}, {})", file_, x, y);
        }
        table.values.push_back(values_.at({x, y}));
      }
    }
    return table;
  }

 private:
  std::string file_;
  std::set<double> rows_;
  std::set<double> columns_;
  std::map<std::pair<double, double>, double> values_;
};

// The row numbers that pandas and R write first.
bool has_index_column(const CsvTable& csv, std::size_t first_row) {
  const std::string corner =
      first_row > 0 ? csv.text(0, 0) : (csv.header().empty() ? "" : csv.header()[0]);
  const std::size_t base = first_row < csv.rows() && csv.text(first_row, 0) == "1" ? 1 : 0;
  for (std::size_t row = first_row; row < csv.rows(); ++row) {
    if (csv.text(row, 0) != std::to_string(base + row - first_row)) {
      return false;
    }
  }
  return corner.empty() || corner.starts_with("Unnamed");
}

// `columns` are those of the axes, and then of the value.
InputTable read_list(const CsvTable& csv, const std::vector<std::size_t>& columns) {
  Points points(csv);
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const double x = csv.number(row, columns[0]);
    const double y = columns.size() == 2 ? 0 : csv.number(row, columns[1]);
    points.add(x, y, csv.number(row, columns.back()), csv.line(row));
  }
  return points.table();
}

// Without names, pandas heads a curve's columns 0 and 1. A curve may well start at that point, so
// it is in doubt only if 1 lies far from the other values.
void warn_of_column_numbers(const CsvTable& csv, Diagnostics& notes) {
  if (!csv.header().empty() || csv.rows() < 3 || csv.text(0, 0) != "0" || csv.text(0, 1) != "1") {
    return;
  }
  std::set<double> others;
  for (std::size_t row = 1; row < csv.rows(); ++row) {
    others.insert(csv.number(row, 1));
  }
  const double low = *others.begin();
  const double high = *others.rbegin();
  if (std::max(low - 1, 1 - high) > 3 * (high - low)) {
    notes.warn("possible_header", csv.file() +
                                      ": the first row is read as the point (0, 1); if it is "
                                      "pandas' column numbers, save the file with header=False");
  }
}

// Its first row of nodes is the header, or was read as data for the numbers in it.
InputTable read_grid(const CsvTable& csv, const std::vector<std::string>& top,
                     std::size_t first_row, std::size_t skip) {
  const std::size_t top_line = first_row == 0 ? csv.header_line() : csv.line(0);
  if (csv.rows() == first_row || top.size() < skip + 2) {
    refuse("{}:{}: a grid needs a first row of nodes, and a row below it", csv.file(), top_line);
  }
  if (read_number(top[0]).is_number()) {
    refuse(
        "{}:{}: column 1 is a number, so it is unclear whether this is a grid or a list of points; "
        "add a header, or empty this corner",
        csv.file(), top_line);
  }
  Points points(csv);
  for (std::size_t row = first_row; row < csv.rows(); ++row) {
    for (std::size_t column = skip + 1; column < top.size(); ++column) {
      points.add(csv.number(row, skip), csv.number(top[column], top_line, column),
                 csv.number(row, column), csv.line(row));
    }
  }
  return points.table();
}

InputTable transposed(const InputTable& table) {
  InputTable result{table.columns, table.rows, {}};
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      result.values.push_back(table.values[row * table.columns.size() + column]);
    }
  }
  return result;
}

// R puts an X before a name that is a number.
std::vector<std::string> without_x(std::vector<std::string> names) {
  for (std::size_t column = 1; column < names.size(); ++column) {
    if (names[column].starts_with('X') && read_number(names[column].substr(1)).is_number()) {
      names[column].erase(0, 1);
    }
  }
  return names;
}

}  // namespace

TableSource::TableSource(const std::string& text) : file(text) {
  std::error_code absent;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string::npos && !std::filesystem::exists(file, absent)) {
    file = text.substr(0, colon);
    for (const std::string_view column : split(std::string_view(text).substr(colon + 1), ',')) {
      columns.emplace_back(trim(column));
    }
  }
}

InputTable read_table_file(const TableSource& source, const TableRoles& roles, Diagnostics& notes) {
  CsvExpectation expected{.least_columns = 2};
  if (!source.columns.empty()) {
    expected.is_name = [&](const std::string& cell) {
      return std::ranges::count(source.columns, plain_name(cell), plain_name) > 0;
    };
  }
  const CsvTable csv(source.file, expected, notes);
  if (!source.columns.empty()) {
    if (source.columns.size() != roles.size()) {
      refuse("{} named after the file, and the table needs {}: those of {}",
             counted(source.columns.size(), "column"), roles.size(), join(roles));
    }
    return read_list(csv, named_columns(csv, source.columns));
  }
  std::vector<std::string> top = without_x(csv.header());
  const bool header_has_nodes = !top.empty() && read_number(top.back()).is_number();
  const std::size_t index = csv.columns() > roles.size() && has_index_column(csv, 0) ? 1 : 0;
  // Under a name for each of three columns, a bad first cell is a mistake and not a grid's corner.
  const bool has_list_header =
      top.size() == index + 3 &&
      std::count(top.begin() + static_cast<std::ptrdiff_t>(index), top.end(), "") == 0;
  const bool top_is_data =
      top.empty() || (!has_list_header && !read_number(csv.text(0, 0)).is_number() &&
                      csv.rows() > 1 && read_number(csv.text(1, 0)).is_number());
  if (roles.size() == 2 || !(top_is_data || header_has_nodes)) {
    const InputTable table = read_list(csv, infer_columns(csv, index, roles, notes));
    if (roles.size() == 2) {
      warn_of_column_numbers(csv, notes);
    }
    return table;
  }
  top.resize(csv.columns());
  for (std::size_t column = 0; top_is_data && column < csv.columns(); ++column) {
    top[column] = csv.text(0, column);
  }
  top = without_x(top);
  const std::size_t first_row = top_is_data ? 1 : 0;
  const std::size_t skip =
      top.size() > 1 && !read_number(top[1]).is_number() && has_index_column(csv, first_row) ? 1
                                                                                             : 0;
  const InputTable table = read_grid(csv, top, first_row, skip);
  return corner_names_second_axis(csv, top[skip], roles, notes) ? transposed(table) : table;
}

}  // namespace manypaths
