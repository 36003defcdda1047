// A table in a CSV file: a list of points, or for a surface also a grid.
#include "input/table_file.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/csv_table.hpp"

namespace manypaths {
namespace {

class Points {
 public:
  using Point = std::array<double, MP_MAX_AXES>;

  Points(const CsvTable& csv, const TableRoles& roles, const TimeScale& scale)
      : csv_(csv),
        roles_(roles),
        scale_(scale),
        times_(roles.size() - 1, reader_for("")),
        nodes_(roles.size() - 1) {}

  // The header may name the unit of a time axis.
  void set_header(std::size_t axis, const std::string& header) {
    times_[axis] = reader_for(header);
  }

  [[nodiscard]] double node(std::size_t axis, const std::string& cell, std::size_t line,
                            std::size_t column) {
    return is_time_axis(roles_[axis]) ? csv_.time(cell, line, column, times_[axis])
                                      : csv_.number(cell, line, column);
  }

  void add(const Point& point, double value, std::size_t line) {
    if (!values_.emplace(point, value).second) {
      refuse("{}:{}: this repeats an earlier point, at {}", csv_.file(), line, point[0]);
    }
    for (std::size_t axis = 0; axis < nodes_.size(); ++axis) {
      nodes_[axis].insert(point[axis]);
    }
  }

  [[nodiscard]] InputTable table(Diagnostics& notes) const {
    for (const TimeReader& reader : times_) {
      reader.report(notes);
    }
    std::vector<std::vector<double>> nodes(nodes_.size());
    std::ranges::transform(nodes_, nodes.begin(),
                           [](const auto& own) { return std::vector(own.begin(), own.end()); });
    std::vector<double> values;
    collect({}, 0, values);
    return {std::move(nodes), std::move(values)};
  }

 private:
  [[nodiscard]] TimeReader reader_for(const std::string& header) const {
    return {scale_, "--table " + roles_.back(), header};
  }

  // The point's coordinates before this axis are fixed.
  void collect(Point point, std::size_t axis, std::vector<double>& values) const {
    if (axis < nodes_.size()) {
      for (const double next : nodes_[axis]) {
        point.at(axis) = next;
        collect(point, axis + 1, values);
      }
    } else if (const auto found = values_.find(point); found != values_.end()) {
      values.push_back(found->second);
    } else {
      refuse("{}: the {} needs a whole grid, but has no value at ({})", csv_.file(),
             axis == 2 ? "surface" : "field", fmt::join(std::span(point).first(axis), ", "));
    }
  }

  const CsvTable& csv_;
  const TableRoles& roles_;
  const TimeScale& scale_;
  std::vector<TimeReader> times_;  // for each axis
  std::vector<std::set<double>> nodes_;
  std::map<Point, double> values_;
};

bool is_node(const std::string& cell) {
  return read_number(cell).is_number() || is_written_time(cell);
}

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
InputTable read_list(const CsvTable& csv, const std::vector<std::size_t>& columns, Points points,
                     Diagnostics& notes, std::vector<std::string>* headers) {
  for (std::size_t i = 0; headers != nullptr && !csv.header().empty() && i < columns.size(); ++i) {
    // Cells with a per cent sign are fractions already, whatever their header says.
    const auto has_sign = [&](std::size_t row) { return csv.text(row, columns[i]).ends_with('%'); };
    const bool is_converted =
        std::ranges::any_of(std::views::iota(std::size_t{0}, csv.rows()), has_sign);
    headers->push_back(is_converted ? "" : csv.header()[columns[i]]);
  }
  for (std::size_t axis = 0; !csv.header().empty() && axis + 1 < columns.size(); ++axis) {
    points.set_header(axis, csv.header()[columns[axis]]);
  }
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    Points::Point point{};
    for (std::size_t axis = 0; axis + 1 < columns.size(); ++axis) {
      point.at(axis) =
          points.node(axis, csv.text(row, columns[axis]), csv.line(row), columns[axis]);
    }
    points.add(point, csv.number(row, columns.back()), csv.line(row));
  }
  return points.table(notes);
}

// Without names, pandas heads a curve's columns 0 and 1. A curve may well start at that point, so
// it is in doubt only if 1 lies far from the other values.
void check_has_no_column_numbers(const CsvTable& csv) {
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
    refuse(
        "{}:{}: this row could be the point (0, 1), or the column numbers that pandas writes; put "
        "names in their place, or above them if they are a point",
        csv.file(), csv.line(0));
  }
}

// Its first row of nodes is the header, or was read as data for the numbers in it. `find_down`
// gives the axis that runs down the first column.
InputTable read_grid(const CsvTable& csv, const std::vector<std::string>& top,
                     std::size_t first_row, std::size_t skip, Points points, Diagnostics& notes,
                     const std::function<std::size_t()>& find_down) {
  const std::size_t top_line = first_row == 0 ? csv.header_line() : csv.line(0);
  if (csv.rows() == first_row || top.size() < skip + 2) {
    refuse("{}:{}: a grid needs a first row of nodes, and a row below it", csv.file(), top_line);
  }
  if (is_node(top[0])) {
    refuse(
        "{}:{}: column 1 is a number, so it is unclear whether this is a grid or a list of points; "
        "add a header, or empty this corner",
        csv.file(), top_line);
  }
  const std::size_t down = find_down();
  const std::size_t slash = std::min(top[skip].find_first_of("\\/"), top[skip].size());
  points.set_header(down, top[skip].substr(0, slash));
  points.set_header(1 - down, top[skip].substr(slash));
  for (std::size_t row = first_row; row < csv.rows(); ++row) {
    for (std::size_t column = skip + 1; column < top.size(); ++column) {
      Points::Point point{};
      point.at(down) = points.node(down, csv.text(row, skip), csv.line(row), skip);
      point.at(1 - down) = points.node(1 - down, top[column], top_line, column);
      points.add(point, csv.number(row, column), csv.line(row));
    }
  }
  return points.table(notes);
}

// R puts an X before a name that is a number.
std::vector<std::string> without_x(std::vector<std::string> names) {
  for (std::size_t column = 1; column < names.size(); ++column) {
    if (names[column].starts_with('X') && is_node(names[column].substr(1))) {
      names[column].erase(0, 1);
    }
  }
  return names;
}

}  // namespace

InputTable read_csv_table(const TableSource& source, const TableRoles& roles,
                          const TimeScale& scale, Diagnostics& notes,
                          std::vector<std::string>* headers) {
  const CsvExpectation expected{
      .least_columns = 2,
      .is_name =
          [&](const std::string& cell) {
            return source.columns.empty() ? suits_table(cell, roles)
                                          : is_among(cell, source.columns);
          },
      .needs_header = !source.columns.empty(),
      .takes_times = std::any_of(roles.begin(), roles.end() - 1, is_time_axis)};
  const CsvTable csv(source.file, expected, notes);
  const Points points(csv, roles, scale);
  if (!source.columns.empty()) {
    if (source.columns.size() != roles.size()) {
      refuse("{} named after the file, and the table needs {}: those of {}",
             counted(source.columns.size(), "column"), roles.size(), join(roles));
    }
    return read_list(csv, named_columns(csv, source.columns), points, notes, headers);
  }
  std::vector<std::string> top = without_x(csv.header());
  const bool header_has_nodes =
      !top.empty() && (read_number(top.back()).is_number() ||
                       (top.size() > 2 && is_node(top.back()) && is_node(top[top.size() - 2])));
  const std::size_t index = csv.columns() > roles.size() && has_index_column(csv, 0) ? 1 : 0;
  // Under a name for each of three columns, a bad first cell is a mistake and not a grid's corner.
  const bool has_list_header =
      top.size() == index + 3 &&
      std::count(top.begin() + static_cast<std::ptrdiff_t>(index), top.end(), "") == 0;
  const bool top_is_data = top.empty() || (!has_list_header && !is_node(csv.text(0, 0)) &&
                                           csv.rows() > 1 && is_node(csv.text(1, 0)));
  if (roles.size() != 3 || !(top_is_data || header_has_nodes)) {
    const InputTable table =
        read_list(csv, infer_columns(csv, index, roles, notes), points, notes, headers);
    if (roles.size() == 2) {
      check_has_no_column_numbers(csv);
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
      top.size() > 1 && !is_node(top[1]) && has_index_column(csv, first_row) ? 1 : 0;
  // Tenors or dates show where the one time axis lies.
  return read_grid(csv, top, first_row, skip, points, notes, [&]() -> std::size_t {
    const bool are_along = std::any_of(&top[skip + 1], top.data() + top.size(), is_written_time);
    if (is_time_axis(roles[0]) != is_time_axis(roles[1]) &&
        are_along != is_written_time(csv.text(first_row, skip))) {
      return is_time_axis(roles[0]) == are_along ? 1 : 0;
    }
    return corner_names_second_axis(csv, top[skip], roles) ? 1 : 0;
  });
}

}  // namespace manypaths
