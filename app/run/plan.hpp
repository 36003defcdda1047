// From what the user asked for to a checked simulation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugin/simulation.hpp"

namespace manypaths {

// What is unset takes its default, or what the inputs imply.
struct Request {
  std::optional<std::uint64_t> paths;
  std::optional<std::uint64_t> first_path;
  std::optional<std::uint64_t> seed;
  std::uint64_t default_paths = 65536;
  std::uint64_t shard = 0;
  std::uint64_t shards = 1;
  std::vector<std::string> tolerances;  // OUTPUT=ERROR
  std::uint64_t steps = 2000;
  std::optional<double> horizon;
  std::optional<double> dt;
  std::vector<Setting> settings;
  Diagnostics notes;  // from reading those
  Generator generator = Generator::philox;
  Precision precision = Precision::float64;  // for the loader: a simulation has its plugin's
  Estimator estimator;  // without its controls, and with its sensitivities as the user names them
  std::vector<std::string> controls;

  std::vector<std::string> sweeps;  // NAME=VALUES
  std::optional<std::string> scenario_file;
  bool independent = false;
  std::optional<std::string> path_parameter_file;
  std::vector<std::string> ignored_columns;  // of that file and the scenarios'
  std::optional<std::uint64_t> replicates;
  bool whole_units = true;          // whether the paths must fill their rows
  std::vector<std::string> tables;  // NAME=FILE
  std::optional<std::string> initial_file;
  bool restart_stopped = false;

  std::vector<std::string> outputs;   // empty for all of the model's
  std::vector<std::string> observed;  // empty for all of those
  Statistics statistics;
  std::uint64_t observe_every = 0;
  std::uint64_t kept_paths = 0;
  bool stores_paths = false;
  bool saves_state = false;
};

Simulation plan_simulation(const Plugin& plugin, const Request& request);

// The last stage of that: checks the counts, finds the named columns, prepares the constants and
// adds the legs.
void complete_plan(Simulation& simulation, const std::vector<std::string>& outputs,
                   const std::vector<std::string>& observed,
                   const std::vector<std::string>& controls);

}  // namespace manypaths
