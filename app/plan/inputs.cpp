#include "plan/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math/basic.hpp>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "input/array_file.hpp"
#include "input/named_columns.hpp"
#include "input/parameter_file.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

Variation parse_sweep(const std::string& text) {
  const auto [name, list] = split_assignment(text, "--sweep", "NAME=A,B,C or NAME=FROM:TO:COUNT");
  const std::string what = "--sweep: a value of " + printable(name);
  Variation sweep{{name}, {}, 0, {}, "--sweep", {}};
  if (const auto range = split(list, ':'); range.size() == 3) {
    const double from = parse_real(range[0], what);
    const double to = parse_real(range[1], what);
    const auto gaps =
        static_cast<int>(parse_count(range[2], "--sweep: the count", 2, most_scenarios) - 1);
    for (int i = 0; i <= gaps; ++i) {
      // Rounded to 15 digits, so that 0.1:0.5:5 has the 0.3 that --set would give.
      const double value = (from * (gaps - i) + to * i) / gaps;
      const bool cancels = std::abs(value) < 1e-15 * std::abs(from);
      sweep.values.push_back(cancels ? 0 : parse_real(fmt::format("{:.15g}", value), what));
    }
    sweep.values.front() = from;
    sweep.values.back() = to;
  } else {
    for (const std::string_view number : split(list, ',')) {
      sweep.values.push_back(parse_real(number, what));
    }
  }
  sweep.rows = sweep.values.size();
  return sweep;
}

// Gives the rows that the spec holds, or else reads their file, if there is one. `found_ignored`
// gains the ignored columns that it has.
std::optional<Variation> read_rows(const std::optional<Variation>& rows, const std::string& file,
                                   const RunSpec& spec, Simulation& simulation,
                                   std::set<std::string>& found_ignored) {
  if (!rows && file.empty()) {
    return std::nullopt;
  }
  const WantedColumns wanted{
      .known = variable_names(simulation.plugin, simulation.parameters.lengths),
      .ignored = spec.ignored_columns,
      .found_ignored = &found_ignored};
  return rows ? take_named_columns(*rows, wanted, simulation.notes)
              : read_named_columns(file, wanted, simulation.notes);
}

void combine_scenarios(const RunSpec& spec, std::optional<Variation> from_file,
                       Simulation& simulation) {
  const AxisLengths& lengths = simulation.parameters.lengths;
  std::vector<Variation> factors;
  if (from_file) {
    factors.push_back(std::move(*from_file));
  }
  std::ranges::transform(spec.sweeps, std::back_inserter(factors), parse_sweep);
  for (const Variation& factor : factors) {
    const Varier checked(simulation.plugin, lengths, factor);
    if (simulation.scenarios.rows * factor.rows > most_scenarios) {
      refuse("there are {} or more, and a run takes {}; for many parameter rows, use --path-params",
             counted(simulation.scenarios.rows * factor.rows, "scenario"),
             with_commas(most_scenarios));
    }
    simulation.scenarios = combine(simulation.scenarios, factor);
  }
}

// A value that is typically some hundred times a default below 1 suggests percentage points.
void warn_of_percentages(const NamedTable& named, double default_value, Diagnostics& notes) {
  std::vector<double> values = named.table.values;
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

// A curve may come without its one column.
void take_table(const InputTable& given, NamedTable& named) {
  InputTable& table = named.table = given;
  if (named.axes.size() == 1 && table.columns.empty()) {
    table.columns = {0};
  }
  if (table.values.empty() || table.values.size() != table.rows.size() * table.columns.size() ||
      (named.axes.size() == 1 && table.columns.size() > 1)) {
    refuse("the table {} has the axes {}, and needs a value for each of their nodes", named.name,
           join(named.axes));
  }
  for (const std::vector<double>* part : {&table.rows, &table.columns, &table.values}) {
    if (!std::ranges::all_of(*part, mp::is_finite) ||
        (part != &table.values &&
         std::ranges::adjacent_find(*part, std::greater_equal()) != part->end())) {
      refuse("the table {} needs finite numbers, and nodes that rise", named.name);
    }
  }
}

void read_tables(const RunSpec& spec, Simulation& simulation) {
  const std::span<const mp_table> declared = simulation.plugin.tables();
  std::vector<std::string> names;
  std::ranges::transform(declared, std::back_inserter(names), &mp_table::name);
  std::map<std::string, std::string> sources;
  const auto check_name = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0) {
      refuse("--table: {} has no table {}; {}", simulation.plugin.name(), quote(name),
             suggest(name, names));
    }
  };
  for (const std::string& text : spec.table_files) {
    const auto [name, source] = split_assignment(text, "--table", "NAME=FILE");
    check_name(name);
    sources[name] = source;
  }
  std::ranges::for_each(std::views::keys(spec.tables), check_name);
  for (const mp_table& table : declared) {
    NamedTable& named = simulation.tables.emplace_back(
        NamedTable{table.name, table.help, axis_names(table), {{0}, {0}, {table.default_value}}});
    if (spec.tables.contains(named.name)) {
      take_table(spec.tables.at(named.name), named);
      warn_of_percentages(named, table.default_value, simulation.notes);
      continue;
    }
    if (!sources.contains(named.name)) {
      simulation.notes.warn(
          "table_default",
          fmt::format(
              "the table {0} was not given, so it is {1} everywhere; --table {0}=FILE fills it",
              named.name, table.default_value),
          {named.name});
      continue;
    }
    TableRoles roles = named.axes;
    roles.push_back(named.name);
    try {
      named.table = read_table_file(TableSource(sources.at(named.name)), roles, simulation.notes);
    } catch (const InputError& error) {
      refuse("--table {}: {}", named.name, error.what());
    }
    warn_of_percentages(named, table.default_value, simulation.notes);
  }
}

}  // namespace

void read_parameter_files(RunSpec& spec) {
  std::vector<Setting> settings;
  for (const std::string& file : std::exchange(spec.parameter_files, {})) {
    std::ranges::move(read_parameter_file(file), std::back_inserter(settings));
  }
  for (Setting& setting : spec.parameters) {
    if (!setting.file.empty()) {
      setting.rows = read_array_file(std::exchange(setting.file, ""), spec.notes);
    }
    if (setting.rows.empty() || std::ranges::any_of(setting.rows, &std::vector<double>::empty)) {
      refuse("{}: {} has no values", setting.origin, quote(setting.name));
    }
    settings.push_back(std::move(setting));
  }
  spec.parameters = std::move(settings);
}

void read_inputs(const RunSpec& spec, Simulation& simulation) {
  std::set<std::string> found_ignored;
  combine_scenarios(spec,
                    read_rows(spec.scenarios, spec.scenario_file, spec, simulation, found_ignored),
                    simulation);
  simulation.path_parameters =
      read_rows(spec.path_parameters, spec.path_parameter_file, spec, simulation, found_ignored);

  // A misspelt name would leave in use the column that was meant.
  for (const std::string& name : spec.ignored_columns) {
    if (!found_ignored.contains(name)) {
      refuse("--ignore-columns: no file of --scenarios or --path-params has a column {}",
             quote(name));
    }
  }
  read_tables(spec, simulation);
}

void prepare_all_constants(Simulation& simulation, Notices& notices,
                           const std::function<Parameters(const Parameters&)>& change) {
  const Plugin& plugin = simulation.plugin;
  const Variation rows = simulation.path_parameters.value_or(Variation{});
  const Varier by_scenario(plugin, simulation.parameters.lengths, simulation.scenarios);
  const Varier by_row(plugin, simulation.parameters.lengths, rows);
  if (const std::string name = by_row.overlap(by_scenario); !name.empty()) {
    refuse("{} varies both between scenarios and in --path-params; keep one", name);
  }
  const std::size_t pieces = simulation.scenarios.rows * rows.rows * simulation.pieces_per_row();
  // The rest of the run needs memory too. A small run is spared the time of asking how much there
  // is.
  const auto bytes = static_cast<double>(pieces * sizeof(ConstantsPiece));
  const double most_bytes =
      bytes < 1e6 ? 1e6 : std::min(4e9, 0.75 * static_cast<double>(available_memory(1)));
  if (bytes > most_bytes) {
    refuse("the constants of {} with {} each take {}, and the limit is {}",
           counted(simulation.scenarios.rows, "scenario"), counted(rows.rows, "row"),
           byte_size(bytes), byte_size(most_bytes));
  }
  simulation.constants.clear();
  simulation.constants.reserve(pieces);
  Parameters parameters = simulation.parameters;
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    by_scenario.apply(scenario, parameters);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      by_row.apply(row, parameters);
      try {
        std::ranges::copy(
            notices.prepare(plugin, change ? change(parameters) : parameters, simulation.dt),
            std::back_inserter(simulation.constants));
      } catch (const InputError& error) {
        refuse("{}{}{}",
               simulation.scenarios.rows > 1 ? fmt::format("scenario {}: ", scenario) : "",
               simulation.path_parameters ? rows.place(row) + ": " : "", error.what());
      }
    }
  }
}

}  // namespace manypaths
