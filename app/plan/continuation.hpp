// What a run takes over from the one that saved its initial states.
#pragma once

#include "input/initial_file.hpp"
#include "plan/planning.hpp"

namespace manypaths {

// Gives the spec that run's tables, and its longest step unless the spec has one. The step then
// stands among this run's own arguments, and so passes on to the next.
void inherit_from_saved_run(RunSpec& spec);

// The parameters of the saved run's first scenario, followed by the user's, which win.
std::vector<ParameterValue> with_inherited(const SavedRun& earlier, const Plugin& plugin,
                                           const RunSpec& spec);

// Sets the plan's start, seed and step size. It must have its scenarios, and the requested
// dt. An input of the saved run that is now missing is refused, and one that differs gets a
// warning.
void start_from(const InitialFile& initial, const RunSpec& spec, Plan& plan);

}  // namespace manypaths
