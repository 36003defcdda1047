// Matching a NetCDF or HDF5 variable's dimensions to a table's axes, and reading their coordinates.
#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "input/cf_times.hpp"
#include "input/csv_layout.hpp"
#include "input/netcdf_file.hpp"
#include "input/table_columns.hpp"

namespace manypaths {
namespace {

class NetcdfTable {
 public:
  NetcdfTable(const std::filesystem::path& file, const std::vector<std::string>& names,
              const TableRoles& roles, Diagnostics& notes)
      : file_(file),
        table_name_(roles.back()),
        axes_(roles.begin(), roles.end() - 1),
        is_named_(names.size() == roles.size()),
        variable_(names.empty() ? default_variable() : file_.find(names.back())),
        notes_(notes) {
    if (names.size() > 1 && !is_named_) {
      refuse("{} follow the file, and the table takes the variable's alone, or those of {}",
             counted(names.size(), "name"), join(roles));
    }
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      coordinates_.push_back(&find_coordinate(is_named_ ? names[axis] : axes_[axis]));
      places_.push_back(place_of(*coordinates_.back(), axis));
    }
    for (std::size_t place = 0; place < variable_.shape.size(); ++place) {
      const auto uses = std::ranges::count(places_, place);
      if (uses > 1 || (uses == 0 && variable_.shape[place] != 1)) {
        refuse_mismatch("they do not pair off");
      }
    }
  }

  // The coordinates come first, so that a fault in them is found before a long read.
  InputTable read(const TimeScale& scale) {
    std::vector<std::vector<double>> nodes(axes_.size());
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      nodes[axis] = read_nodes(*coordinates_[axis], is_time_axis(axes_[axis]), scale);
      check_nodes(nodes[axis], describe(*coordinates_[axis]));
    }
    const InputTable stored = file_.read(variable_).as_table();
    InputTable table = stored;
    table.axes.resize(axes_.size());
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      table.axes[axis] = stored.axes[places_[axis]];
      table.set_nodes(axis, std::move(nodes[axis]));
    }
    return table;
  }

 private:
  [[nodiscard]] std::string describe(const NetcdfVariable& variable) const {
    return fmt::format("{} in {}", quote(variable.name), file_.name());
  }

  [[noreturn]] void refuse_mismatch(const std::string& cause) const {
    std::vector<std::string> dimensions;
    dimensions.reserve(variable_.dimension_names.size());
    for (const std::string& name : variable_.dimension_names) {
      dimensions.push_back(fmt::format("{} ({})", name.empty() ? "unnamed" : printable(name),
                                       variable_.shape[dimensions.size()]));
    }
    refuse(
        "{} has the dimensions {}, and the table has the axes {}, but {}; name a coordinate for "
        "each axis, in the table's order, as FILE:{},{}",
        describe(variable_), join(dimensions), join(axes_), cause,
        join(std::vector<std::string>(axes_.size(), "NAME"), ","), printable(variable_.name));
  }

  // The one of the table's name, or else the only one that has enough dimensions.
  [[nodiscard]] const NetcdfVariable& default_variable() const {
    std::vector<std::string> fitting;
    for (const NetcdfVariable& variable : file_.variables()) {
      if (variable.name == table_name_) {
        return variable;
      }
      const auto is_axis = [&](const std::string& axis) {
        return is_same_axis(axis, variable.own_name());
      };
      if (variable.shape.size() >= axes_.size() && !variable.is_coordinate() &&
          std::ranges::none_of(axes_, is_axis)) {
        fitting.push_back(variable.name);
      }
    }
    if (fitting.size() != 1) {
      refuse("{} has {} with the table's {} axes{}{}; choose one as FILE:VARIABLE", file_.name(),
             counted(fitting.size(), "variable"), axes_.size(), fitting.empty() ? "" : ": ",
             printable(first_few(fitting)));
    }
    return file_.find(fitting[0]);
  }

  // It lies in the variable's group or one above. An exact name wins, and then the nearest group. A
  // curve's one coordinate may have any name.
  [[nodiscard]] const NetcdfVariable& find_coordinate(const std::string& name) const {
    const NetcdfVariable* best = nullptr;
    std::pair<int, std::size_t> best_fit{0, 0};
    for (const NetcdfVariable& other : file_.variables()) {
      const bool is_in_sight = variable_.name.starts_with(other.group_name());
      const bool is_its_only = !is_named_ && variable_.shape.size() == 1 && other.is_coordinate() &&
                               other.dimensions == variable_.dimensions;
      const int likeness = !is_in_sight ? (other.name == name ? 3 : 0)
                           : other.own_name() == name || other.name == name ? 3
                           : is_same_axis(other.own_name(), name)           ? 2
                           : is_its_only                                    ? 1
                                                                            : 0;
      if (const std::pair fit(likeness, other.group_name().size());
          likeness > 0 && other.shape.size() == 1 && &other != &variable_ && fit > best_fit) {
        best = &other;
        best_fit = fit;
      }
    }
    if (best == nullptr) {
      refuse_mismatch("there is no coordinate " + quote(name) + " with one dimension");
    }
    return *best;
  }

  // Which of the variable's dimensions a coordinate runs along. Without names, only the lengths or
  // the user's word can tell.
  [[nodiscard]] std::size_t place_of(const NetcdfVariable& coordinate, std::size_t axis) const {
    std::vector<std::size_t> unnamed;
    for (std::size_t place = 0; place < variable_.shape.size(); ++place) {
      const std::string& name = variable_.dimension_names[place];
      if (variable_.shape[place] != coordinate.shape[0]) {
        continue;
      }
      if (name.empty()) {
        unnamed.push_back(place);
      } else if (name == coordinate.dimension_names[0] || name == coordinate.own_name()) {
        return place;
      }
    }
    if (is_named_ && std::ranges::count(unnamed, axis) > 0) {
      return axis;
    }
    if (unnamed.size() != 1) {
      refuse_mismatch(quote(coordinate.name) +
                      (unnamed.empty()
                           ? " runs along none of them"
                           : " could run along several; if they are in the table's order"));
    }
    return unnamed[0];
  }

  [[nodiscard]] std::vector<double> read_nodes(const NetcdfVariable& coordinate, bool is_time,
                                               const TimeScale& scale) const {
    std::vector<double> nodes;
    if (is_time && coordinate.holds_text()) {
      for (const std::string& text : file_.read_texts(coordinate)) {
        nodes.push_back(parse_time(text, "a node of " + describe(coordinate), scale));
      }
      return nodes;
    }
    nodes = file_.read(coordinate).as_table().in_order();
    if (const auto units = file_.attribute_texts(coordinate, "units"); is_time && !units.empty()) {
      convert_cf_times(nodes, {units[0], join(file_.attribute_texts(coordinate, "calendar"))},
                       table_name_, scale, notes_);
    }
    return nodes;
  }

  NetcdfFile file_;
  std::string table_name_;
  std::vector<std::string> axes_;
  bool is_named_;  // whether the user has named the coordinates
  const NetcdfVariable& variable_;
  Diagnostics& notes_;
  std::vector<const NetcdfVariable*> coordinates_;  // by the table's axes
  std::vector<std::size_t> places_;                 // of their dimensions
};

}  // namespace

InputTable read_netcdf_table(const std::filesystem::path& file,
                             const std::vector<std::string>& names,
                             const std::vector<std::string>& roles, const TimeScale& scale,
                             Diagnostics& notes) {
  return NetcdfTable(file, names, roles, notes).read(scale);
}

}  // namespace manypaths
