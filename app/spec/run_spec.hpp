// All that a user can ask of a run. fields.hpp gives the members their names as options.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "design/resources.hpp"
#include "stats/results.hpp"

namespace manypaths {

// What a run without a file leaves for another to go on from: its results, and the datasets of
// these names. `stop_step` is empty if the model cannot stop.
struct SavedStates {
  Results results;
  std::vector<double> state;
  std::vector<double> status;
  std::vector<double> stop_step;
};

// The most paths of a run that chooses their count, unless --paths says otherwise.
inline constexpr std::uint64_t default_cap = 10'000'000'000;

// What is not given takes its default, or what the inputs imply.
struct RunSpec : Settings, ResourceChoices {
  double horizon = 0;  // instead of dt

  // Times as the user wrote them, since they may be tenors or dates. The first two then stand for
  // the horizon and dt.
  std::string written_horizon;
  std::string written_dt;
  std::string times;
  std::string max_dt;
  std::string observe_at;
  std::string start;                // of a filter's paths
  std::vector<std::string> events;  // NAME=TIMES

  std::vector<Setting> parameters;    // of two with one name, the later wins
  std::vector<std::string> sweeps;    // NAME=VALUES
  std::vector<std::string> controls;  // OUTPUT=CONTROL:MEAN
  std::vector<std::string> outputs;   // empty for all of the model's
  std::vector<std::string> observed;  // empty for all of those
  std::string levels;                 // of splitting's score, with commas between
  bool pathwise = false;              // even where an adjoint pass would be cheaper
  bool awaits_parameters = false;     // the model is only being loaded, for runs that are to come
  bool restart_stopped = false;
  bool debug = false;  // these two are for a model that is compiled from its source
  bool fused = false;

  // The inputs, as arrays.
  std::optional<Variation> scenarios;
  std::optional<Variation> path_parameters;
  std::optional<Variation> initial_states;          // a column for each number of the state
  std::shared_ptr<const SavedStates> saved_states;  // instead of those
  std::optional<Variation> data;                    // of a filter, with a column `time`
  std::map<std::string, InputTable> tables;

  // The tables of the run that saved the initial states. They stand in for those not given.
  std::vector<NamedTable> saved_tables;

  // The same inputs as files, which planning reads once it knows the model's names.
  std::vector<std::string> parameter_files;
  std::string scenario_file;
  std::string path_parameter_file;
  std::string initial_file;
  std::string data_file;
  std::vector<std::string> table_files;      // NAME=FILE
  std::vector<std::string> ignored_columns;  // of the scenarios and the path parameters
  Diagnostics notes;                         // from reading files

  std::set<std::string, std::less<>> given;  // the options that were set by name
  std::uint64_t default_paths = Settings().paths;
  bool whole_units = true;  // whether the paths must fill their pairs and rows

  // Sets an option from its text on a command line. One that repeats gains a value.
  RunSpec& set(std::string_view option, const std::string& text = "");

  // Whether an option was set by name, or its member differs from the default.
  [[nodiscard]] bool has(std::string_view option) const;

  [[nodiscard]] bool has_path_parameters() const {
    return path_parameters || !path_parameter_file.empty();
  }
  [[nodiscard]] bool has_initial_states() const {
    return initial_states || saved_states || !initial_file.empty();
  }
};

// Sets what some options imply, and refuses those that contradict each other. It needs no model.
void complete_spec(RunSpec& spec);

// The options that a design still shows. Its inputs and parameters are not among them.
RunSpec spec_of(const Design& design);

}  // namespace manypaths
