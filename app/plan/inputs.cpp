#include "plan/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/preparer.hpp"
#include "input/array_file.hpp"
#include "input/named_columns.hpp"
#include "input/parameter_file.hpp"
#include "plan/tables.hpp"

namespace manypaths {
namespace {

ParameterTable read_sweep(const OptionValue& given) {
  const std::string& name = given.name;
  const std::string list = given.only_text();
  const std::string what = "--sweep: a value of " + printable(name);
  ParameterTable sweep{{name}, {}, 0, {}, "--sweep", {}};
  if (const auto range = split(list, ':'); range.size() == 3) {
    const double from = parse_real(range[0], what);
    const double to = parse_real(range[1], what);
    const auto gaps =
        static_cast<int>(parse_count(range[2], "--sweep: the count", 2, max_scenarios) - 1);
    for (int i = 0; i <= gaps; ++i) {
      // Rounded to 15 digits, so that 0.1:0.5:5 has the 0.3 that --set would give.
      const double value = (from * (gaps - i) + to * i) / gaps;
      const bool cancels = std::abs(value) < 1e-15 * std::abs(from);
      sweep.values.push_back(cancels ? 0 : parse_real(fmt::format("{:.15g}", value), what));
    }
    sweep.values.front() = from;
    sweep.values.back() = to;
  } else {
    sweep.values = given.reals(what);
  }
  if (sweep.values.empty()) {
    refuse("--sweep: {} has no values", quote(name));
  }
  sweep.rows = sweep.values.size();
  return sweep;
}

// Gives the rows that the spec holds, or else reads their file, if there is one. `found_ignored`
// gains the ignored columns that it has.
std::optional<ParameterTable> read_rows(const ParameterTable* rows, const std::string& file,
                                        const RunSpec& spec, Plan& plan,
                                        std::set<std::string>& found_ignored) {
  if (rows == nullptr && file.empty()) {
    return std::nullopt;
  }
  const WantedColumns wanted{
      .known = variable_names(plan.model.plugin, plan.model.parameters.lengths),
      .ignored = spec.ignored_columns,
      .found_ignored = &found_ignored};
  return rows != nullptr ? take_named_columns(*rows, wanted, plan.notes)
                         : read_named_columns(file, wanted, plan.notes);
}

void combine_scenarios(const RunSpec& spec, std::optional<ParameterTable> from_file, Plan& plan) {
  const AxisLengths& lengths = plan.model.parameters.lengths;
  std::vector<ParameterTable> factors;
  if (from_file) {
    factors.push_back(std::move(*from_file));
  }
  std::ranges::transform(spec.sweeps, std::back_inserter(factors), read_sweep);
  for (const ParameterTable& factor : factors) {
    const Varier checked(plan.model.plugin, lengths, factor);
    if (plan.scenarios() * factor.rows > max_scenarios) {
      refuse("there are {} or more, and a run takes {}; for many parameter rows, use --path-params",
             counted(plan.scenarios() * factor.rows, "scenario"), with_commas(max_scenarios));
    }
    plan.inputs.scenarios = combine(plan.inputs.scenarios, factor);
  }
}

}  // namespace

void read_parameter_files(RunSpec& spec) {
  std::vector<ParameterValue> settings;
  for (const std::string& file : std::exchange(spec.parameter_files, {})) {
    std::ranges::move(read_parameter_file(file), std::back_inserter(settings));
  }
  for (ParameterValue& setting : spec.parameters) {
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

void read_inputs(const RunSpec& spec, Plan& plan) {
  std::set<std::string> found_ignored = spec.ignored_in_book;
  combine_scenarios(
      spec, read_rows(spec.array("scenarios"), spec.scenario_file, spec, plan, found_ignored),
      plan);
  plan.inputs.path_parameters =
      read_rows(spec.array("path-params"), spec.path_parameter_file, spec, plan, found_ignored);

  // A misspelt name would leave in use the column that was meant.
  for (const std::string& name : spec.ignored_columns) {
    if (!found_ignored.contains(name)) {
      refuse("--ignore-columns: no file of --book, --scenarios or --path-params has a column {}",
             quote(name));
    }
  }
  read_tables(spec, plan);
}

SharedConstants prepare_all_constants(const Plan& plan, const Plugin& plugin, const TimeGrid& grid,
                                      Notices& notices,
                                      const std::function<Parameters(const Parameters&)>& change) {
  const ParameterTable no_rows;
  const ParameterTable& rows = plan.inputs.path_parameters ? *plan.inputs.path_parameters : no_rows;
  const Varier by_scenario(plugin, plan.model.parameters.lengths, plan.inputs.scenarios);
  const Varier by_row(plugin, plan.model.parameters.lengths, rows);
  if (const std::string name = by_row.overlap(by_scenario); !name.empty()) {
    refuse("{} varies both between scenarios and in --path-params; keep one", name);
  }
  const std::size_t pieces = plan.scenarios() * rows.rows * pieces_per_row(plugin, grid);
  // The rest of the run needs memory too. A small run is spared the time of asking how much there
  // is.
  const auto bytes = static_cast<double>(pieces * sizeof(ConstantsPiece));
  const double max_bytes =
      bytes < 1e6 ? 1e6 : std::min(4e9, 0.75 * static_cast<double>(available_memory(1)));
  if (bytes > max_bytes) {
    refuse("the constants of {} with {} each take {}, and the limit is {}",
           counted(plan.scenarios(), "scenario"), counted(rows.rows, "row"), byte_size(bytes),
           byte_size(max_bytes));
  }
  const Preparer prepare(plugin, grid, plan.inputs.tables);
  Constants constants;
  constants.reserve(pieces);
  Parameters parameters = plan.model.parameters;
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    by_scenario.apply(scenario, parameters);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      by_row.apply(row, parameters);
      try {
        std::ranges::copy(prepare(change ? change(parameters) : parameters, &notices),
                          std::back_inserter(constants));
      } catch (const InputError& error) {
        refuse("{}{}{}", plan.scenarios() > 1 ? fmt::format("scenario {}: ", scenario) : "",
               plan.inputs.path_parameters ? rows.place(row) + ": " : "", error.what());
      }
    }
  }
  return std::make_shared<Constants>(std::move(constants));
}

PathProgram coupled_program(const Plan& plan) {
  PathProgram program = plan.program();
  program.features &= ~MP_KERNEL_SCORES;
  program.meshes.clear();
  program.scores.sums = 0;
  program.rule.clear();
  return program;
}

PathProgram half_step_program(const Plan& plan, Notices& notices) {
  PathProgram fine = coupled_program(plan);
  fine.grid = plan.grid.halved();
  fine.refinement = 1;
  fine.constants = prepare_all_constants(plan, fine.plugin, fine.grid, notices);
  return fine;
}

}  // namespace manypaths
