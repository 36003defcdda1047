#include "run/plan.hpp"

#include <manypaths/random/counters.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

double choose_dt(const Plugin& plugin, const Request& request) {
  if (request.horizon && request.dt) {
    refuse("--horizon and --dt both fix the step size; give one of them");
  }
  const double given =
      request.dt.value_or(request.horizon.value_or(plugin.table().default_horizon));
  const char* option = request.dt ? "--dt" : "--horizon";
  if (!(given > 0)) {
    refuse("{} is {}, but must be above 0", option, given);
  }
  const auto steps = static_cast<double>(request.steps);
  const double dt = request.dt ? given : given / steps;
  if (!std::isnormal(dt) || !std::isfinite(dt * steps)) {
    refuse("{} is {}, which over {} steps leaves the range of a double", option, given,
           request.steps);
  }
  return dt;
}

void check_counts(const Plugin& plugin, const Request& request) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  if (request.paths - 1 > most - request.first_path) {
    refuse("--first-path {} with {} goes past the last path, 2^64 - 1", request.first_path,
           counted(request.paths, "path"));
  }
  if (request.paths > most / request.steps) {
    refuse("{} of {} are more than 2^64 path-steps", counted(request.paths, "path"),
           counted(request.steps, "step"));
  }
  const mp_plugin& table = plugin.table();
  // cuRAND takes two words a normal.
  const std::uint64_t words =
      std::max(table.normals_per_step * (request.generator == Generator::curand ? 2 : 1),
               table.uniforms_per_step);
  if (request.steps * words > mp::declared_draw_limit) {
    refuse("--steps is {}, but the random numbers of a path of {} last for {}", request.steps,
           plugin.name(), counted(mp::declared_draw_limit / words, "step"));
  }
}

std::vector<Column> columns_of(const std::vector<Field>& fields, const AxisLengths& lengths,
                               bool from_state) {
  std::vector<Column> columns;
  for (const Field& field : fields) {
    for (const Element& element : elements(field, lengths)) {
      columns.push_back({(from_state ? "state." : "") + element.name, from_state, element.offset});
    }
  }
  return columns;
}

// "price" selects "price[0]", and "state" selects "state.x".
bool selects(const std::string& name, const Column& column) {
  return column.name == name || column.name.starts_with(name + "[") ||
         column.name.starts_with(name + ".");
}

std::vector<Column> select_columns(const Plugin& plugin, const AxisLengths& lengths,
                                   const std::vector<std::string>& names) {
  std::vector<Column> all = columns_of(plugin.outputs(), lengths, false);
  if (names.empty()) {
    return all;
  }
  std::ranges::copy(columns_of(plugin.state(), lengths, true), std::back_inserter(all));
  std::vector<Column> chosen;
  for (const std::string& name : names) {
    if (std::ranges::none_of(all, [&](const Column& column) { return selects(name, column); })) {
      std::vector<std::string> known{"state"};
      for (const Field& field : plugin.outputs()) {
        known.push_back(field.name);
      }
      for (const Field& field : plugin.state()) {
        known.push_back("state." + field.name);
      }
      refuse("--outputs: {} has no output {}; {}", plugin.name(), quote(name),
             suggest(name, known));
    }
    for (const Column& column : all) {
      if (selects(name, column) && std::ranges::count(chosen, column.name, &Column::name) == 0) {
        chosen.push_back(column);
      }
    }
  }
  return chosen;
}

}  // namespace

Simulation plan_simulation(const Plugin& plugin, const Request& request) {
  check_counts(plugin, request);
  const double dt = choose_dt(plugin, request);
  const Parameters parameters = resolve_parameters(plugin, request.settings);
  return {.plugin = plugin,
          .parameters = parameters,
          .constants = prepare_constants(plugin, parameters, dt),
          .seed = request.seed,
          .first_path = request.first_path,
          .paths = request.paths,
          .steps = request.steps,
          .dt = dt,
          .generator = request.generator,
          .columns = select_columns(plugin, parameters.lengths, request.outputs),
          .stores_paths = request.stores_paths,
          .reduces = request.reduces};
}

}  // namespace manypaths
