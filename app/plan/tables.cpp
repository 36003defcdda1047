#include "plan/tables.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "input/binary_array.hpp"
#include "input/table_file.hpp"
#include "plan/steps.hpp"
#include "plan/table_periods.hpp"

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

InputTable prepared(InputTable table, const Plan& plan, std::size_t slot) {
  join_across_seams(table, plan.model.plugin.table_rules()[slot]);
  table.survey();
  return table;
}

InputTable checked_array(const InputTable& table, const Plan& plan, std::size_t slot) {
  const NamedTable& named = plan.inputs.tables[slot];
  if (table.axes.size() != named.axes.size() || table.size() == 0 ||
      table.values.size() != table.size()) {
    refuse("the table {} has the axes {}, and needs a value for each of their nodes", named.name,
           join(named.axes));
  }
  for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
    check_nodes(table.axes[axis].nodes, named.axes[axis], "the table " + named.name);
  }
  return prepared(table, plan, slot);
}

InputTable constant_table(const mp_table& declared) {
  InputTable table(std::vector(declared.rank, std::vector{0.0}),
                   std::vector{declared.default_value});
  table.survey();
  return table;
}

InputTable read_source(const TableSource& source, const Plan& plan, std::size_t slot,
                       Diagnostics& notes) {
  const TableRequest request = request_for(plan.model.plugin, slot);
  try {
    return prepared(read_table_file(source, request, time_scale_of(plan), notes), plan, slot);
  } catch (const InputError& error) {
    refuse("--table {}: {}", request.name, error.what());
  }
}

void check_time_axes(const TableRequest& request) {
  for (const TableRequest::Axis& axis : request.axes) {
    if (is_time_axis(axis.name) && !axis.units.empty()) {
      refuse(
          "the model gives mp::Units for the axis {} of its table {}, but a time axis is in the "
          "model's time_unit; remove that rule, or rename the axis",
          axis.name, request.name);
    }
  }
}

// An array of tables may be longer than the axis that it goes with.
bool is_in_use(const Plan& plan, std::size_t slot) {
  const Plugin& plugin = plan.model.plugin;
  for (std::size_t axis = 0; axis < plugin.axes().size(); ++axis) {
    const mp_table_rules& rules = plugin.table_rules()[slot];
    if (std::string_view(rules.array_length) == plugin.axes()[axis].name) {
      return rules.element < plan.model.parameters.lengths[axis];
    }
  }
  return true;
}

// As in "time 0 and price 60".
std::string first_missing_place(const NamedTable& named) {
  const std::vector<double> values = named.table.in_order();
  std::size_t index =
      std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); }) - values.begin();
  std::vector<std::string> parts(named.axes.size());
  for (std::size_t axis = parts.size(); axis-- > 0;) {
    const std::vector<double>& nodes = named.table.axes[axis].nodes;
    parts[axis] = fmt::format("{} {}", named.axes[axis], nodes[index % nodes.size()]);
    index /= nodes.size();
  }
  return join(parts, " and ");
}

void apply_rules(Plan& plan, bool is_restored) {
  const std::span<const mp_table_rules> all_rules = plan.model.plugin.table_rules();
  for (std::size_t slot = 0; slot < plan.inputs.tables.size(); ++slot) {
    NamedTable& named = plan.inputs.tables[slot];
    if (named.table.missing > 0 && !plan.model.plugin.is_field(slot)) {
      refuse(
          "the table {} needs finite numbers, but has {} missing, the first at {}; fill them, or "
          "declare a rule for it such as mp::Edges::flat, under which a look-up there gives NaN",
          named.name, counted(named.table.missing, "value"), first_missing_place(named));
    }
    if (named.table.missing == named.table.size() && named.table.size() > 1) {
      refuse(
          "all values of the table {} are missing; check that they were written, and that any "
          "valid_range, valid_min or valid_max is in their units",
          named.name);
    }
    if (is_restored) {
      restore_periods(named, all_rules[slot], plan.notes);
    } else {
      set_periods(named, all_rules[slot], plan.notes);
    }
  }
}

// Reads a table again of which a result has only the path and the hash. The tables of an array may
// share one, which `by_hash` keeps.
void restore_table(const std::filesystem::path& result, Plan& plan, std::size_t slot,
                   std::map<std::string, InputTable>& by_hash) {
  NamedTable& named = plan.inputs.tables[slot];
  const InputTable stored = named.table;
  if (stored.values.size() > 0) {
    return;
  }
  if (stored.source.empty()) {
    refuse(
        "the table {} was an array too large to keep in {}; to recompute such a run, give it as a "
        "file",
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
    by_hash[stored.hash] = read_source(source, plan, slot, already_noted);
    for (const std::string& file : already_noted.input_files()) {
      plan.notes.record_input(file);
    }
  }
  named.table = by_hash.at(stored.hash);
  if (named.table.hash != stored.hash) {
    refuse("the table {} in {} has changed since {} was started, or was misread then", named.name,
           quote(named.table.source), quote(result.string()));
  }
  for (std::size_t axis = 0; axis < stored.axes.size(); ++axis) {
    named.table.axes[axis].period = stored.axes[axis].period;
  }
}

// The table that the run before this one was given in its place, or null.
const InputTable* saved_table(const RunSpec& spec, const mp_table& declared) {
  const auto found = std::ranges::find(spec.saved_tables, declared.name, &NamedTable::name);
  const bool was_given = found != spec.saved_tables.end() &&
                         found->table.axes.size() == declared.rank &&
                         (found->table.size() > 1 || found->table.least != declared.default_value);
  return was_given ? &found->table : nullptr;
}

}  // namespace

// The name of an array of tables stands for each that is not given by itself.
void read_tables(const RunSpec& spec, Plan& plan) {
  const std::span<const mp_table> declared = plan.model.plugin.tables();
  std::vector<std::string> names;
  std::ranges::transform(declared, std::back_inserter(names), &mp_table::name);
  const auto check_name = [&](const std::string& name) {
    if (std::ranges::count(names, name) + std::ranges::count(names, name + "[0]") == 0) {
      refuse("--table: {} has no table {}; {}", plan.model.plugin.name(), quote(name),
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
  std::map<std::string, InputTable> restored;
  for (const mp_table& table : declared) {
    const std::size_t slot = plan.inputs.tables.size();
    const bool is_used = is_in_use(plan, slot);
    check_time_axes(request_for(plan.model.plugin, slot));
    NamedTable& named = plan.inputs.tables.emplace_back(
        NamedTable{table.name, table.help, axis_names(table), constant_table(table)});
    const std::string key(is_given(named.name) ? named.name : field_name_of(named.name));
    if (!is_used && key == named.name) {
      refuse("--table: {} lies beyond the length that the parameters give its array", key);
    }
    if (is_used && is_given(key)) {
      if (!taken.contains(key)) {
        taken[key] = spec.tables.contains(key)
                         ? checked_array(spec.tables.at(key), plan, slot)
                         : read_source(TableSource(sources.at(key)), plan, slot, plan.notes);
      }
      named.table = taken.at(key);
      warn_of_percentages(named, table.default_value, plan.notes);
    } else if (const InputTable* saved = saved_table(spec, table); is_used && saved != nullptr) {
      named.table = *saved;
      restore_table(spec.initial_file, plan, slot, restored);
    } else if (is_used) {
      plan.notes.warn(
          "table_default",
          fmt::format(
              "the table {0} was not given, so it is {1} everywhere; --table {0}=FILE fills it",
              key, table.default_value),
          {key});
    }
  }
  apply_rules(plan, /*is_restored=*/false);
}

void restore_tables(const std::filesystem::path& result, Plan& plan) {
  std::map<std::string, InputTable> by_hash;
  for (std::size_t slot = 0; slot < plan.inputs.tables.size(); ++slot) {
    restore_table(result, plan, slot, by_hash);
  }
  apply_rules(plan, /*is_restored=*/true);
}

}  // namespace manypaths
