// --initial: each path's first state, from CSV, HDF5 or memory.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "plan/plan.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// What a result file says of the run that saved its states.
struct SavedRun {
  Plan plan;                            // its settings, notes, calendar and tables
  std::uint64_t first_path;             // of the file, which may be a shard
  std::vector<NamedValues> parameters;  // only the first scenario's, in a copy without groups
  bool had_path_parameters;
  std::vector<std::string> arguments;
  std::vector<std::string> lost_inputs;  // "calendar" and tables, of a copy without groups
};

SavedRun saved_run_of(const Results& results);

// Returns nothing unless the file is a result.
std::optional<SavedRun> read_saved_run(const std::filesystem::path& file);

struct InitialFile {
  std::shared_ptr<const InitialStates> states;
  std::uint64_t first_path = 0;  // of the first row
  std::uint64_t rows = 0;
  std::size_t scenarios = 1;
  std::optional<SavedRun> earlier;
  std::string digest;            // of the states, in their order
  bool resampled = false;        // or otherwise changed since then
  bool all_paths_ended = false;  // in at least one scenario
};

// A table of states, with a row a path, needs a column for each element that these lengths leave in
// use.
InitialFile initial_from_array(const ParameterTable& columns, const Plugin& plugin,
                               const AxisLengths& lengths, Diagnostics& notes);
InitialFile read_initial_csv(const std::filesystem::path& file, const Plugin& plugin,
                             const AxisLengths& lengths, Diagnostics& notes);

// The states stay in the file, and are read a batch at a time. With `restart`, paths that had
// stopped are running again.
InitialFile open_initial_hdf5(const std::filesystem::path& file, const Plugin& plugin,
                              bool restart);

InitialFile initial_from_saved(const std::shared_ptr<const SavedStates>& saved,
                               const Plugin& plugin, bool restart);

// The copy of its initial states that a result file holds.
std::shared_ptr<const InitialStates> open_stored_initial(const std::filesystem::path& file,
                                                         const Results& results,
                                                         const Plugin& plugin);

}  // namespace manypaths
