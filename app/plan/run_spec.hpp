// All that a user can ask of a run. fields.hpp gives the members their names as options.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "core/option_value.hpp"
#include "device/resources.hpp"
#include "model/sbml_source.hpp"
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
struct RunSpec {
  // These hold the options that are plain numbers, flags and names. Planning starts from them.
  TimeGrid grid;
  Noise noise;
  Sampling sampling;
  Outputs outputs;
  Methods methods;
  Precision precision = Precision::float64;
  Kinetics kinetics = Kinetics::exact;
  ResourceChoices resources;

  double horizon = 0;  // instead of dt

  // Times as the user wrote them, since they may be tenors or dates. The first two then stand for
  // the horizon and dt.
  std::string written_horizon;
  std::string written_dt;
  OptionValue times;
  std::string max_dt;
  OptionValue observe_at;
  std::vector<OptionValue> events;

  std::vector<ParameterValue> parameters;  // of two with one name, the later wins
  std::vector<OptionValue> sweeps;
  std::vector<std::string> controls;        // OUTPUT=CONTROL:MEAN
  std::vector<std::string> output_names;    // empty for all of the model's
  std::vector<std::string> observed_names;  // empty for all of those
  bool awaits_parameters = false;  // the model is only being loaded, for runs that are to come
  bool restart_stopped = false;
  bool debug = false;  // these two are for a model that is compiled from its source
  bool fused = false;
  bool fast = false;  // it has chosen `fused` and the generator

  // The inputs, as arrays.
  std::map<std::string, ParameterTable> arrays;     // by the options that take a FILE of rows
  std::shared_ptr<const SavedStates> saved_states;  // in place of --initial
  std::map<std::string, InputTable> tables;

  // The tables of the run that saved the initial states. They stand in for those not given.
  std::vector<NamedTable> saved_tables;

  // The same inputs as files, which planning reads once it knows the model's names.
  std::vector<std::string> parameter_files;
  std::string book_file;
  std::string scenario_file;
  std::string path_parameter_file;
  std::string initial_file;
  std::vector<std::string> table_files;      // NAME=FILE
  std::vector<std::string> ignored_columns;  // of the book, the scenarios and the path parameters
  Diagnostics notes;                         // from reading files

  // What reading the book leaves, beside its parameters.
  Book book;
  std::set<std::string> ignored_in_book;

  std::set<std::string, std::less<>> given;  // the options that were set by name
  std::uint64_t default_paths = Sampling().paths;
  std::uint64_t default_steps = TimeGrid().steps;  // unless the model has its own
  bool is_steered = false;  // whether the caller takes the paths through their steps
  bool whole_units = true;  // whether the paths must fill their pairs and rows

  // Sets an option; one that repeats gains a value. The second takes its text on a command line.
  RunSpec& set(std::string_view option, const OptionValue& value);
  RunSpec& set(std::string_view option, const std::string& text = "");

  // Whether an option was set by name, or its member differs from the default.
  [[nodiscard]] bool has(std::string_view option) const;

  // The array that stands in for this option's file, or null.
  [[nodiscard]] const ParameterTable* array(const std::string& option) const {
    const auto found = arrays.find(option);
    return found != arrays.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool has_unread_book() const {
    return arrays.contains("book") || !book_file.empty();
  }
  [[nodiscard]] bool has_path_parameters() const {
    return arrays.contains("path-params") || !path_parameter_file.empty();
  }
  [[nodiscard]] bool has_initial_states() const {
    return arrays.contains("initial") || saved_states || !initial_file.empty();
  }
};

// Does the part of complete_spec that concerns the run's methods.
void complete_methods(RunSpec& spec);

// Sets what some options imply, and refuses those that contradict each other. It needs no model.
void complete_spec(RunSpec& spec);

// Refuses --no-reduce, for an option that asks for statistics.
void require_statistics(const RunSpec& spec);

// The options that a plan still shows. Its inputs and parameters are not among them.
RunSpec spec_of(const Plan& plan);

}  // namespace manypaths
