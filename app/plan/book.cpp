#include "plan/book.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/named_columns.hpp"

namespace manypaths {
namespace {

// An array has one column. A matrix has one for each element of a row, such as weights[0].
std::string column_name(const Field& field, std::size_t element) {
  return field.rank == 2 ? fmt::format("{}[{}]", field.name, element) : field.name;
}

// Every parameter is known, so that a column for one that has no axis gets its own error.
ParameterTable read_columns(RunSpec& spec, const Plugin& plugin) {
  WantedColumns wanted{.known = {},
                       .ignored = spec.ignored_columns,
                       .found_ignored = &spec.ignored_in_book,
                       .is_book = true,
                       .time_scale = {spec.grid.today, plugin.calendar().time_unit}};
  for (const Field& field : plugin.parameters()) {
    for (std::size_t element = 0; element < field.extents[1]; ++element) {
      wanted.known.push_back(column_name(field, element));
    }
  }
  const ParameterTable* given = spec.array("book");
  ParameterTable table = given != nullptr ? take_named_columns(*given, wanted, spec.notes)
                                          : read_named_columns(spec.book_file, wanted, spec.notes);
  for (const std::string& name : table.names) {
    if (std::ranges::count(wanted.known, name) == 0) {
      refuse("{}: {} has no parameter {}; {}", table.origin, plugin.name(), quote(name),
             suggest(name, wanted.known));
    }
  }
  return table;
}

// Returns the axis that all the columns lie on, which must have room for the rows.
int find_axis(const ParameterTable& table, const Plugin& plugin) {
  const auto axis_of = [&](const std::string& column) {
    return std::ranges::find(plugin.parameters(), field_name_of(column), &Field::name)->axes[0];
  };
  const int axis = axis_of(table.names[0]);
  for (const std::string& name : table.names) {
    if (axis_of(name) == Field::no_axis) {
      refuse(
          "{}: the parameter {} is not an array on an axis, so it cannot differ from row to row; "
          "skip the column with --ignore-columns {}, or give the rows as --scenarios",
          table.origin, field_name_of(name), field_name_of(name));
    }
    if (axis_of(name) != axis) {
      refuse("{}: {} is on the axis {} and {} on {}, but a book's columns must share one",
             table.origin, table.names[0], plugin.axes()[axis].name, name,
             plugin.axes()[axis_of(name)].name);
    }
  }
  if (const auto& [name, least, most] = plugin.axes()[axis];
      table.rows < least || table.rows > most) {
    refuse("{} has {}, but the MP_AXES of {} allow {} to {} {}", table.origin,
           counted(table.rows, "row"), plugin.name(), with_commas(least), with_commas(most), name);
  }
  return axis;
}

// Such as "line 5" for a file, and "row 3" for an array.
std::string row_name(const ParameterTable& table, std::size_t row) {
  return table.lines.empty() ? fmt::format("row {}", row)
                             : fmt::format("line {}", table.lines[row]);
}

void check_labels(const ParameterTable& table) {
  std::unordered_map<std::string_view, std::size_t> rows;
  for (std::size_t row = 0; row < table.labels.size(); ++row) {
    const std::string& label = table.labels[row];
    if (label.empty() || label.find('\0') != std::string::npos) {
      refuse("{}: {} has {}; give each row one of its own", table.origin, row_name(table, row),
             label.empty() ? "no label" : "a null character in its label");
    }
    if (const auto [first, is_new] = rows.emplace(label, row); !is_new) {
      refuse("{}: {} and {} both have the label {}; give each row its own, in a column named id",
             table.origin, row_name(table, first->second), row_name(table, row), quote(label));
    }
  }
}

// Returns the table's columns for a parameter, in the order of its elements.
std::vector<std::size_t> columns_of(const Field& field, const ParameterTable& table) {
  std::vector<std::size_t> columns(
      std::ranges::count(table.names, field.name, [](auto& name) { return field_name_of(name); }));
  for (std::size_t element = 0; element < columns.size(); ++element) {
    const std::string name = column_name(field, element);
    if (std::ranges::count(table.names, name) != 1) {
      refuse("{} must have one column {}", table.origin, name);
    }
    columns[element] = std::ranges::find(table.names, name) - table.names.begin();
  }
  return columns;
}

ParameterValue value_of(const std::string& name, const mp_parameter& rule,
                        const ParameterTable& table, const std::vector<std::size_t>& columns) {
  ParameterValue value{.name = name, .rows = {}, .origin = table.origin, .sets_axis = true};
  for (std::size_t row = 0; row < table.rows; ++row) {
    std::vector<double>& numbers = value.rows.emplace_back();
    for (const std::size_t column : columns) {
      if (!obeys(numbers.emplace_back(table.row(row)[column]), rule)) {
        refuse("{}: {} is {} in {}, but must be {}", table.origin, table.names[column],
               numbers.back(), row_name(table, row), describe_rule(rule));
      }
    }
  }
  return value;
}

// Returns Field::no_axis if the model has none of this name.
int axis_named(const Plugin& plugin, const std::string& name) {
  const auto axes = plugin.axes();
  const auto found = std::ranges::find(axes, name, &mp_axis::name);
  return found != axes.end() ? static_cast<int>(found - axes.begin()) : Field::no_axis;
}

}  // namespace

RunSpec with_book_read(RunSpec spec, const Plugin& plugin) {
  const ParameterTable table = read_columns(spec, plugin);
  const int axis = find_axis(table, plugin);
  check_labels(table);
  for (std::size_t i = 0; i < plugin.parameters().size(); ++i) {
    const Field& field = plugin.parameters()[i];
    const std::vector<std::size_t> columns = columns_of(field, table);
    const auto other = std::ranges::find(spec.parameters, field.name, &ParameterValue::name);
    if (!columns.empty() && other != spec.parameters.end()) {
      refuse("{0} is given both by {1} and by {2}; keep one, or add --ignore-columns {0}",
             field.name, table.origin, other->origin);
    }
    if (!columns.empty()) {
      // It goes first, so that a --set of one element changes it.
      spec.parameters.insert(spec.parameters.begin(),
                             value_of(field.name, plugin.table().parameters[i], table, columns));
    } else if (field.axes[0] == axis && other == spec.parameters.end() &&
               !spec.has_initial_states()) {
      spec.notes.warn("book_default",
                      fmt::format("{0} has no column {1}, so every row takes the model's default; "
                                  "add the column, or --set {1}",
                                  table.origin, field.name),
                      {field.name});
    }
  }
  spec.book = {plugin.axes()[axis].name, table.labels};
  spec.book_file.clear();
  spec.arrays.erase("book");
  return spec;
}

void inherit_book(const Book& earlier, Plan& plan) {
  const int axis = axis_named(plan.model.plugin, earlier.axis);
  if (plan.inputs.book.axis.empty() && axis != Field::no_axis &&
      plan.model.parameters.lengths[axis] == std::ssize(earlier.labels)) {
    plan.inputs.book = earlier;
  }
}

std::vector<std::string> column_labels(const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  const Book& book = plan.inputs.book;
  const int axis = axis_named(plugin, book.axis);
  if (axis == Field::no_axis || plan.model.parameters.lengths[axis] != std::ssize(book.labels)) {
    return {};
  }
  const std::vector<Column>& columns = plan.outputs.columns;
  std::vector<std::string> labels(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    for (const Field& field : columns[i].from_state ? plugin.state() : plugin.outputs()) {
      // The difference wraps round for a column that lies before the field.
      const std::size_t place = columns[i].row - field.offset;
      if (place < field.capacity() && field.axes[0] == axis) {
        labels[i] = book.labels[place / field.extents[1]];
      } else if (place < field.capacity() && field.axes[1] == axis) {
        labels[i] = book.labels[place % field.extents[1]];
      }
    }
  }
  return std::ranges::all_of(labels, &std::string::empty) ? std::vector<std::string>{} : labels;
}

}  // namespace manypaths
