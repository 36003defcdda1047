#include "input/labelled_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "input/cf_times.hpp"
#include "input/cf_values.hpp"
#include "input/coordinates.hpp"
#include "input/csv_layout.hpp"
#include "input/table_columns.hpp"
#include "input/units.hpp"

namespace manypaths {
namespace {

// Takes numbers from the units that a variable states to those that the model declares.
class UnitChange {
 public:
  UnitChange(std::string given, std::string wanted, std::string what)
      : given_(std::move(given)), wanted_(std::move(wanted)), what_(std::move(what)) {
    if (wanted_ == "1" && is_one_of(given_, "dimensionless fraction none unitless -")) {
      given_ = wanted_;
    }
    if (is_needed() && !is_known_unit(given_) && is_known_unit(lower_case(given_))) {
      given_ = lower_case(given_);  // Fortran programs write CM/S
    }
    if (is_needed() && !are_convertible(given_, wanted_)) {
      refuse("{} is in {}, and the model takes {}, but {}; correct its attribute units", what_,
             quote(given_), quote(wanted_),
             !is_known_unit(given_)    ? "UDUNITS-2 does not know the first"
             : !is_known_unit(wanted_) ? "UDUNITS-2 does not know the second"
                                       : "one cannot be converted to the other");
    }
  }

  template <class Number>
  void apply(std::span<Number> numbers, const std::string& table, Diagnostics& notes) const {
    if (is_needed() && convert_units(numbers, given_, wanted_)) {
      notes.note(
          "converted_units",
          fmt::format("{} was converted from {} to {}", what_, quote(given_), quote(wanted_)),
          {table});
    } else if (!given_.empty() && wanted_.empty()) {
      notes.note("table_units",
                 fmt::format("{} is in {}, and stays so, since the model declares no mp::Units",
                             what_, quote(given_)),
                 {table});
    }
  }

 private:
  [[nodiscard]] bool is_needed() const {
    return !given_.empty() && !wanted_.empty() && given_ != wanted_;
  }

  std::string given_;
  std::string wanted_;
  std::string what_;
};

// Files spell degrees in many ways that UDUNITS does not know, such as "deg" and "Degrees North".
std::string units_of_nodes(const StoredVariable& coordinate, const TableRequest::Axis& axis) {
  const std::string units = coordinate.text("units");
  const std::string lower = lower_case(units);
  const bool is_in_degrees = (is_same_axis(axis.name, "lat") || is_same_axis(axis.name, "lon")) &&
                             axis.units.starts_with("degree") && lower.starts_with("deg") &&
                             !lower.ends_with("west") && !lower.ends_with("w") &&
                             !lower.ends_with("south");
  return is_in_degrees || units == "1" ? "" : units;
}

std::vector<double> read_axis(const StoredVariable& coordinate, const TableRequest::Axis& axis,
                              const std::string& what, const std::string& table,
                              const TimeScale& scale, Diagnostics& notes) {
  if (is_time_axis(axis.name)) {
    return decode_times(coordinate, what, scale, notes);
  }
  if (holds_dates(coordinate)) {
    refuse("{} holds dates, but stands for the axis {}; only an axis named time takes dates", what,
           axis.name);
  }
  std::vector<double> nodes;
  if (coordinate.type.kind == 'U') {  // as pandas reads the numbers in a file's header
    for (const std::string& text : coordinate.read_texts()) {
      const std::optional<double> number = read_number(text).with_point;
      if (!number || text.find(',') != std::string::npos) {
        refuse("{} has {}, but the nodes of {} must be numbers", what, quote(text), axis.name);
      }
      nodes.push_back(*number);
    }
  } else {
    nodes = decode_nodes(coordinate, what);
  }
  UnitChange(units_of_nodes(coordinate, axis), axis.units, what)
      .apply(std::span(nodes), table, notes);
  return nodes;
}

// A header is free text, so only a part that measures the wanted quantity counts as its units: that
// in brackets, that after the name, or all of it. Empty if there is none.
std::string units_in_header(std::string_view header, const std::string& wanted) {
  const std::size_t open = std::min(header.find_first_of("(["), header.size());
  const std::string_view inside = header.substr(std::min(open + 1, header.size()));
  for (const std::string_view part :
       {inside.substr(0, inside.find_last_of(")]")), header.substr(header.find(' ') + 1), header}) {
    std::string units(trim(part));
    // To UDUNITS, a year such as (2027) is a unit too.
    const bool is_word = units.find_first_not_of("0123456789([.+-") == 0;
    if (!wanted.empty() && is_word && are_convertible(units, wanted)) {
      return units;
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> TableRequest::axis_names() const {
  std::vector<std::string> names(axes.size());
  std::ranges::transform(axes, names.begin(), &Axis::name);
  return names;
}

TableRequest request_for(const Plugin& plugin, std::size_t slot) {
  const mp_table_units units = plugin.extension<mp_table_units>(MP_EXTENSION_TABLE_UNITS)[slot];
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  const mp_table& declared = plugin.tables()[slot];
  TableRequest request{std::string(field_name_of(declared.name)), or_empty(units.values), {}};
  for (const std::string& name : axis_names(declared)) {
    const std::size_t axis = request.axes.size();
    request.axes.push_back(
        {name, or_empty(units.axes[axis]), plugin.table_rules()[slot].periods[axis] > 0});
  }
  return request;
}

// The values come last, so that any other fault is found before a long read. CF requires a file's
// nodes to be in order, but those of a cyclic axis may start anywhere.
InputTable decode_table(const VariableSet& set, const StoredVariable& variable,
                        const std::vector<std::string>& chosen, const TableRequest& request,
                        const TimeScale& scale, Diagnostics& notes) {
  const std::string what = set.describe(variable);
  const std::vector<AxisMatch> matches = match_axes(set, variable, request.axis_names(), chosen);
  std::vector<std::vector<double>> nodes;
  for (const TableRequest::Axis& axis : request.axes) {
    const StoredVariable& coordinate = *matches[nodes.size()].coordinate;
    const std::string of_nodes = set.describe(coordinate);
    std::vector<double> sorted =
        nodes.emplace_back(read_axis(coordinate, axis, of_nodes, request.name, scale, notes));
    if ((!set.is_file || axis.is_cyclic) &&
        std::ranges::none_of(sorted, [](double node) { return std::isnan(node); })) {
      std::ranges::sort(sorted);
    }
    check_nodes(sorted, axis.name, of_nodes);
  }
  require_plain_numbers(variable, what);
  const UnitChange change(variable.text("units"), request.units, what);
  const InputTable stored = decode_values(variable, what);
  stored.values.visit([&](auto all) { change.apply(all, request.name, notes); });
  InputTable table = stored;
  table.axes.resize(matches.size());
  for (std::size_t axis = 0; axis < matches.size(); ++axis) {
    table.axes[axis] = stored.axes[matches[axis].dimension];
  }
  for (std::size_t axis = 0; axis < matches.size(); ++axis) {
    table.set_nodes(axis, std::move(nodes[axis]));
  }
  return table;
}

void convert_by_headers(InputTable& table, const std::vector<std::string>& headers,
                        const TableRequest& request, Diagnostics& notes) {
  const auto convert = [&](auto numbers, const std::string& header, const std::string& wanted) {
    UnitChange(units_in_header(header, wanted), wanted, "the column " + quote(header))
        .apply(numbers, request.name, notes);
  };
  for (std::size_t axis = 0; axis + 1 < headers.size(); ++axis) {
    if (!is_time_axis(request.axes[axis].name)) {
      std::vector<double> nodes = table.axes[axis].nodes;
      convert(std::span(nodes), headers[axis], request.axes[axis].units);
      table.set_nodes(axis, std::move(nodes));
    }
  }
  if (!headers.empty()) {
    table.values.visit([&](auto all) { convert(all, headers.back(), request.units); });
  }
}

void require_plain_numbers(const StoredVariable& variable, const std::string& what) {
  if (holds_dates(variable) || variable.text("axis") == "T") {
    refuse("{} holds dates or durations, where plain numbers are needed", what);
  }
}

void check_nodes(const std::vector<double>& nodes, const std::string& axis,
                 const std::string& what) {
  if (!std::ranges::all_of(nodes, [](double node) { return std::isfinite(node); })) {
    refuse("{} needs finite nodes, but one of {} is missing or not finite", what, axis);
  }
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    if (nodes[i] == nodes[i - 1]) {
      refuse("{} has two nodes at {} {}; drop the repeats", what, axis, nodes[i]);
    }
    if ((nodes[i] > nodes[i - 1]) != (nodes[1] > nodes[0])) {
      refuse("the nodes of {} must rise or fall throughout, but {} follows {}; sort them", what,
             nodes[i], nodes[i - 1]);
    }
  }
}

}  // namespace manypaths
