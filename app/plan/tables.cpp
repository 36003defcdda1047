#include "plan/tables.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "input/binary_array.hpp"
#include "input/table_file.hpp"
#include "plan/time_grid.hpp"

namespace manypaths {
namespace {

// A value that is typically some hundred times a default below 1 suggests percentage points.
void warn_of_percentages(const NamedTable& named, double default_value, Diagnostics& notes) {
  if (!named.table.is_copied() || named.table.missing > 0 || default_value == 0) {
    return;
  }
  std::vector<double> values = named.table.in_order();
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  if (const double ratio = *middle / default_value;
      std::abs(default_value) < 1 && std::abs(*middle) > 1 && ratio > 30 && ratio < 1000) {
    notes.warn("table_scale",
               fmt::format("the table {} has values near {:.3g}, and the model's default is {}; if "
                           "they are percentages, divide them by 100 or write % after each",
                           named.name, *middle, default_value),
               {named.name});
  }
}

InputTable checked_array(InputTable table, const NamedTable& named) {
  if (table.axes.size() != named.axes.size() || table.size() == 0 ||
      table.values.size() != table.size()) {
    refuse("the table {} has the axes {}, and needs a value for each of their nodes", named.name,
           join(named.axes));
  }
  for (const InputTable::Axis& axis : table.axes) {
    check_nodes(axis.nodes, "the table " + named.name);
  }
  table.survey();
  return table;
}

InputTable constant_table(const mp_table& declared) {
  InputTable table(std::vector(declared.rank, std::vector{0.0}),
                   std::vector{declared.default_value});
  table.survey();
  return table;
}

InputTable read_source(const TableSource& source, const NamedTable& named,
                       const Simulation& simulation, Diagnostics& notes) {
  TableRoles roles = named.axes;
  roles.emplace_back(field_name_of(named.name));
  try {
    return read_table_file(source, roles, time_scale_of(simulation), notes);
  } catch (const InputError& error) {
    refuse("--table {}: {}", roles.back(), error.what());
  }
}

// An array of tables may be longer than the axis that it goes with.
bool is_in_use(const Simulation& simulation, std::size_t slot) {
  const Plugin& plugin = simulation.plugin;
  for (std::size_t axis = 0; axis < plugin.axes().size() && !plugin.table_rules().empty(); ++axis) {
    const mp_table_rules& rules = plugin.table_rules()[slot];
    if (std::string_view(rules.array_length) == plugin.axes()[axis].name) {
      return rules.element < simulation.parameters.lengths[axis];
    }
  }
  return true;
}

// A missing value equals only another.
bool are_alike(const InputTable& table, double a, double b) {
  return std::abs(a - b) <= 1e-6 * (table.most - table.least) || (std::isnan(a) && std::isnan(b));
}

bool has_equal_ends(const InputTable& table, std::size_t axis) {
  return std::ranges::equal(table.slice(axis, 0),
                            table.slice(axis, table.axes[axis].nodes.size() - 1),
                            [&](double a, double b) { return are_alike(table, a, b); });
}

// Two ends that are all land, or all 0, are equal whether or not one repeats the other.
bool has_blank_start(const InputTable& table, std::size_t axis) {
  const std::vector<double> start = table.slice(axis, 0);
  return start.size() > 1 && table.most > table.least &&
         std::ranges::all_of(start,
                             [&](double value) { return are_alike(table, value, start[0]); });
}

// If the model names no period, then either the last node repeats the first, or the nodes are even
// and stop one step short of that. Nodes in the middles of cells from 0 always stop short.
double period_of(const NamedTable& named, std::size_t axis, double declared, Diagnostics& notes) {
  const std::vector<double>& nodes = named.table.axes[axis].nodes;
  const double range = nodes.back() - nodes[0];
  const double step = range / static_cast<double>(nodes.size() - 1);
  const std::string what = fmt::format("the axis {} of the table {}", named.axes[axis], named.name);
  if (declared > 0) {
    double widest = 0;
    for (std::size_t i = 1; i < nodes.size(); ++i) {
      widest = std::max(widest, nodes[i] - nodes[i - 1]);
    }
    if (range > declared * (1 + 1e-6) || declared - range > 2 * widest) {
      refuse("{} runs from {} to {}, but must cover the model's period of {} once", what, nodes[0],
             nodes.back(), declared);
    }
    return declared;
  }
  bool is_even = true;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    is_even &= std::abs(nodes[0] + static_cast<double>(i) * step - nodes[i]) < 0.01 * step;
  }
  const bool is_centred = is_even && std::abs(nodes[0] - step / 2) < 0.01 * step;
  const bool is_closed = !is_centred && has_equal_ends(named.table, axis);
  if (!is_closed && !is_even) {
    refuse(
        "{} is periodic, but its period is unclear; repeat the first values at the end, or give "
        "the period in the model",
        what);
  }
  const double period = is_closed ? range : range + step;
  const std::string found = fmt::format("{} repeats every {:.7g}", what, period);
  if (is_closed && is_even && has_blank_start(named.table, axis)) {
    notes.warn("table_period_unclear",
               fmt::format("{}, if its last node repeats its first, but the values there are too "
                           "uniform to tell; if it should be {:.7g}, give the period in the model",
                           found, range + step),
               {named.name});
  } else {
    notes.note("table_period", found, {named.name});
  }
  return period;
}

void apply_rules(Simulation& simulation) {
  const std::span<const mp_table_rules> all_rules = simulation.plugin.table_rules();
  for (std::size_t slot = 0; slot < simulation.tables.size(); ++slot) {
    NamedTable& named = simulation.tables[slot];
    if (named.table.missing > 0 && !simulation.plugin.is_field(slot)) {
      refuse(
          "the table {} needs finite numbers, but has {} missing; fill them, or declare a rule for "
          "it such as mp::Edges::flat, under which a look-up there gives NaN",
          named.name, counted(named.table.missing, "value"));
    }
    for (std::size_t axis = 0; axis < named.axes.size() && !all_rules.empty(); ++axis) {
      if ((all_rules[slot].flags & MP_TABLE_PERIODIC << axis) != 0 &&
          named.table.axes[axis].nodes.size() > 1) {
        named.table.axes[axis].period =
            period_of(named, axis, all_rules[slot].periods[axis], simulation.notes);
      }
    }
  }
}

}  // namespace

// The name of an array of tables stands for each that is not given by itself.
void read_tables(const RunSpec& spec, Simulation& simulation) {
  const std::span<const mp_table> declared = simulation.plugin.tables();
  std::vector<std::string> names;
  std::ranges::transform(declared, std::back_inserter(names), &mp_table::name);
  const auto check_name = [&](const std::string& name) {
    if (std::ranges::count(names, name) + std::ranges::count(names, name + "[0]") == 0) {
      refuse("--table: {} has no table {}; {}", simulation.plugin.name(), quote(name),
             suggest(name, names));
    }
  };
  std::map<std::string, std::string> sources;
  for (const std::string& text : spec.table_files) {
    const auto [name, source] = split_assignment(text, "--table", "NAME=FILE");
    check_name(name);
    sources[name] = source;
  }
  std::ranges::for_each(std::views::keys(spec.tables), check_name);
  const auto is_given = [&](const std::string& name) {
    return sources.contains(name) || spec.tables.contains(name);
  };
  std::map<std::string, InputTable> taken;
  for (const mp_table& table : declared) {
    const bool is_used = is_in_use(simulation, simulation.tables.size());
    NamedTable& named = simulation.tables.emplace_back(
        NamedTable{table.name, table.help, axis_names(table), constant_table(table)});
    const std::string key(is_given(named.name) ? named.name : field_name_of(named.name));
    if (!is_used && key == named.name) {
      refuse("--table: {} lies beyond the length that the parameters give its array", key);
    }
    if (is_used && is_given(key)) {
      if (!taken.contains(key)) {
        taken[key] = spec.tables.contains(key) ? checked_array(spec.tables.at(key), named)
                                               : read_source(TableSource(sources.at(key)), named,
                                                             simulation, simulation.notes);
      }
      named.table = taken.at(key);
      warn_of_percentages(named, table.default_value, simulation.notes);
    } else if (is_used) {
      simulation.notes.warn(
          "table_default",
          fmt::format(
              "the table {0} was not given, so it is {1} everywhere; --table {0}=FILE fills it",
              key, table.default_value),
          {key});
    }
  }
  apply_rules(simulation);
}

void restore_tables(const std::filesystem::path& result, Simulation& simulation) {
  std::map<std::string, InputTable> by_hash;
  for (NamedTable& named : simulation.tables) {
    const InputTable stored = named.table;
    if (stored.values.size() > 0) {
      continue;
    }
    if (stored.source.empty()) {
      refuse(
          "the table {} was an array too large to keep in {}; to recompute such a run, give it as "
          "a file",
          named.name, quote(result.string()));
    }
    if (!by_hash.contains(stored.hash)) {
      TableSource source(stored.source);
      if (std::error_code absent; !std::filesystem::exists(source.file, absent)) {
        source.file = result.parent_path() / source.file.filename();
      }
      if (kind_of(source.file) == FileKind::text) {
        refuse("the table {} came from {}, which is gone; put that file back, or beside {}",
               named.name, quote(stored.source), quote(result.string()));
      }
      Diagnostics already_noted;
      by_hash[stored.hash] = read_source(source, named, simulation, already_noted);
    }
    named.table = by_hash.at(stored.hash);
    if (named.table.hash != stored.hash) {
      refuse("the table {} in {} has changed since {} was started", named.name,
             quote(named.table.source), quote(result.string()));
    }
  }
  apply_rules(simulation);
}

}  // namespace manypaths
