#include "io/table_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/csv_table.hpp"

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

InputTable read_list(const CsvTable& csv, unsigned rank) {
  const std::size_t skip = csv.columns() == rank + 2 && has_index_column(csv, 0) ? 1 : 0;
  if (csv.columns() != skip + rank + 1) {
    refuse(
        "{}:{}: there are {} columns, but {}", csv.file(), csv.line(0), csv.columns(),
        rank == 1
            ? "a curve has two: x and the value"
            : "a surface has three under a header, or is a grid with numbers along its first row");
  }
  Points points(csv);
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    points.add(csv.number(row, skip), rank == 1 ? 0 : csv.number(row, skip + 1),
               csv.number(row, skip + rank), csv.line(row));
  }
  return points.table();
}

// Its first row of nodes is the header, or was read as data for the numbers in it.
InputTable read_grid(const CsvTable& csv, const std::vector<std::string>& top,
                     std::size_t first_row) {
  const std::size_t skip =
      top.size() > 1 && !read_number(top[1]).is_number() && has_index_column(csv, first_row) ? 1
                                                                                             : 0;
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

}  // namespace

InputTable read_table_file(const std::filesystem::path& file, std::string_view axes) {
  const CsvTable csv(file);
  const std::vector<std::string_view> names = split(axes, ',');
  if (names.size() == 1) {
    return read_list(csv, 1);
  }
  const bool top_is_data = csv.header().empty() || !read_number(csv.text(0, 0)).is_number();
  std::vector<std::string> top = csv.header();
  top.resize(csv.columns());
  for (std::size_t column = 0; column < csv.columns(); ++column) {
    top[column] = top_is_data ? csv.text(0, column) : top[column];
    if (top[column].starts_with('X') && read_number(top[column].substr(1)).is_number() &&
        column > 0) {
      top[column].erase(0, 1);  // R's prefix for a name that is a number
    }
  }
  const bool is_grid = top_is_data || read_number(top.back()).is_number();
  const InputTable table = is_grid ? read_grid(csv, top, top_is_data ? 1 : 0) : read_list(csv, 2);
  const auto place_of = [&](std::string_view name) {
    return std::ranges::find(top, lower_case(trim(name)), lower_case) - top.begin();
  };
  const auto first = top[0].empty() ? 1 : 0;
  return place_of(names[1]) == first || (!is_grid && place_of(names[0]) == first + 1)
             ? transposed(table)
             : table;
}

}  // namespace manypaths
