#include "exec/path_sample.hpp"

#include <fmt/format.h>

#include "core/bytes.hpp"
#include "core/digest.hpp"
#include "exec/engine.hpp"

namespace manypaths {

PathSample sample_paths(const Simulation& simulation, const Resources& resources) {
  Engine engine(simulation, resources);
  PathSample sample{simulation.first_path, {}};
  engine.run_in_turn({0, simulation.paths}, [&](const PathBlock& result) {
    for (std::uint64_t i = 0; i < result.paths.count; ++i) {
      sample.paths.push_back({result.status[i], result.steps_taken[i], {}});
      for (const double* column : result.columns) {
        sample.paths.back().values.push_back(column[i]);
      }
    }
  });
  return sample;
}

Resources one_core() {
  Resources resources;
  resources.kind = BackendKind::cpu;
  resources.threads = 1;
  return resources;
}

Simulation trial_of(const Simulation& simulation, std::size_t scenarios, std::uint64_t paths,
                    std::uint64_t steps) {
  Simulation trial(simulation.plugin);
  trial.parameters = simulation.parameters;
  trial.scenarios.rows = scenarios;
  trial.tables = simulation.tables;
  const std::size_t pieces = simulation.pieces_per_row();
  for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
    std::copy_n(&simulation.constants[scenario * simulation.rows_per_scenario() * pieces], pieces,
                std::back_inserter(trial.constants));
  }
  trial.paths = paths;
  trial.steps = steps;
  trial.dt = simulation.dt;
  trial.calendar = simulation.calendar;
  trial.columns = simulation.columns;
  trial.exercise = simulation.exercise.of_scenarios(0, scenarios);
  trial.reduces = false;
  trial.stores_paths = true;
  return trial;
}

std::vector<std::size_t> spread_scenarios(const Simulation& simulation, std::size_t most) {
  return spread_evenly(simulation.scenarios.rows, most);
}

Parameters parameters_of(const Simulation& simulation, std::size_t scenario, std::size_t row) {
  Parameters parameters = simulation.parameters;
  Varier(simulation.plugin, parameters.lengths, simulation.scenarios).apply(scenario, parameters);
  if (simulation.path_parameters) {
    Varier(simulation.plugin, parameters.lengths, *simulation.path_parameters)
        .apply(row, parameters);
  }
  return parameters;
}

std::string model_check(const Simulation& simulation) {
  if (simulation.plugin.is_fused() || !simulation.plugin.libm_calls().empty()) {
    return "";
  }
  Simulation trial = trial_of(simulation, 1, 8, std::min<std::uint64_t>(simulation.steps, 4));
  trial.exercise = {};  // the hash is of the model alone
  std::string bits;
  for (const SampledPath& path : sample_paths(trial, one_core()).paths) {
    bits += pack(path.values);
  }
  return sha256(bits).substr(0, 16);
}

std::string first_difference(const PathSample& whole, const PathSample& part,
                             const std::vector<Column>& columns) {
  for (std::uint64_t i = 0; i < part.paths.size(); ++i) {
    const std::uint64_t path = part.first_path + i;
    const SampledPath& a = whole.paths.at(path - whole.first_path);
    const SampledPath& b = part.paths[i];
    if (a.status != b.status || a.steps_taken != b.steps_taken) {
      return fmt::format("path {} ends with status {} at step {}, against status {} at step {}",
                         path, a.status, a.steps_taken, b.status, b.steps_taken);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (mp::detail::to_bits(a.values[column]) != mp::detail::to_bits(b.values[column])) {
        return fmt::format("{} of path {} is {}, against {}", columns[column].name, path,
                           a.values[column], b.values[column]);
      }
    }
  }
  return "";
}

}  // namespace manypaths
