#include "io/table_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/errors.hpp"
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

// The first row has numbers in it, so it was read as data. Its corner may hold anything.
InputTable read_grid(const CsvTable& csv) {
  const std::size_t skip =
      !read_number(csv.text(0, 1)).is_number() && has_index_column(csv, 1) ? 1 : 0;
  if (csv.rows() < 2 || csv.columns() < skip + 2) {
    refuse("{}:{}: a grid needs a first row of nodes, and a row below it", csv.file(), csv.line(0));
  }
  // Without a corner, three bare columns could as well be a list of points.
  if (csv.columns() == 3 && read_number(csv.text(0, 0)).is_number()) {
    refuse(
        "{}:{}: column 1 leaves it unclear whether this is a grid or a list of points; empty this "
        "corner, or add a header",
        csv.file(), csv.line(0));
  }
  Points points(csv);
  for (std::size_t row = 1; row < csv.rows(); ++row) {
    for (std::size_t column = skip + 1; column < csv.columns(); ++column) {
      points.add(csv.number(row, skip), csv.number(0, column), csv.number(row, column),
                 csv.line(row));
    }
  }
  return points.table();
}

}  // namespace

InputTable read_table_file(const std::filesystem::path& file, unsigned rank) {
  const CsvTable csv(file);
  const bool has_corner = !read_number(csv.text(0, 0)).is_number();
  return rank == 2 && (csv.header().empty() || has_corner) ? read_grid(csv) : read_list(csv, rank);
}

}  // namespace manypaths
