#include "run/inputs.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/named_columns.hpp"
#include "io/table_file.hpp"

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

}  // namespace

void read_scenarios(const Request& request, Simulation& simulation) {
  const AxisLengths& lengths = simulation.parameters.lengths;
  std::vector<Variation> factors;
  if (request.scenario_file) {
    factors.push_back(
        read_named_columns(*request.scenario_file, variable_names(simulation.plugin, lengths)));
  }
  std::ranges::transform(request.sweeps, std::back_inserter(factors), parse_sweep);
  for (const Variation& factor : factors) {
    const Varier checked(simulation.plugin, lengths, factor);
    if (simulation.scenarios.rows * factor.rows > most_scenarios) {
      refuse("there are {} or more, and a run takes {}; for many parameter rows, use --path-params",
             counted(simulation.scenarios.rows * factor.rows, "scenario"),
             with_commas(most_scenarios));
    }
    simulation.scenarios = combine(simulation.scenarios, factor);
  }
  simulation.independent = request.independent;
}

void read_path_parameters(const Request& request, Simulation& simulation) {
  if (!request.path_parameter_file) {
    if (request.replicates) {
      refuse("--replicates is the number of paths for each row of --path-params, which is missing");
    }
    return;
  }
  simulation.path_parameters =
      read_named_columns(*request.path_parameter_file,
                         variable_names(simulation.plugin, simulation.parameters.lengths));
  simulation.replicates = request.replicates.value_or(1);
}

void read_tables(const Request& request, Simulation& simulation) {
  std::vector<std::string> names;
  for (const mp_table& table : simulation.plugin.tables()) {
    names.emplace_back(table.name);
    simulation.tables.push_back(
        {table.name, table.help, table.rank, {{0}, {0}, {table.default_value}}});
  }
  for (const std::string& text : request.tables) {
    const auto [name, file] = split_assignment(text, "--table", "NAME=FILE");
    const auto index = std::ranges::find(names, name) - names.begin();
    if (index == std::ssize(names)) {
      refuse("--table: {} has no table {}; {}", simulation.plugin.name(), quote(name),
             suggest(name, names));
    }
    simulation.tables[index].table = read_table_file(file, simulation.plugin.tables()[index].axes);
  }
}

void prepare_all_constants(Simulation& simulation,
                           const std::function<Parameters(const Parameters&)>& change) {
  const Plugin& plugin = simulation.plugin;
  const Variation rows = simulation.path_parameters.value_or(Variation{});
  const Varier by_scenario(plugin, simulation.parameters.lengths, simulation.scenarios);
  const Varier by_row(plugin, simulation.parameters.lengths, rows);
  if (const std::string name = by_row.overlap(by_scenario); !name.empty()) {
    refuse("{} varies both between scenarios and in --path-params; keep one", name);
  }
  const std::size_t pieces = simulation.scenarios.rows * rows.rows * simulation.pieces_per_row();
  constexpr double most_bytes = 4e9;
  if (const auto bytes = static_cast<double>(pieces * sizeof(ConstantsPiece)); bytes > most_bytes) {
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
            prepare_constants(plugin, change ? change(parameters) : parameters, simulation.dt),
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
