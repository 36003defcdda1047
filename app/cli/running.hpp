// What the commands that compute or merge a run share.
#pragma once

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "run/run.hpp"

namespace manypaths {

inline const Option quiet_option{"quiet", "", "no progress, notes or warnings"};
inline const Option checkpoint_option{"checkpoint", "SECONDS",
                                      "the most work that a kill can lose (default 10)"};

// Carries out the command on every rank that a launcher has started. Only the leader reports, also
// for the others.
ExitStatus as_team(const Arguments& arguments, ExitStatus (*command)(const Arguments&, Team&));

Resources read_resources(const Arguments& arguments, const Team& team);

// All but the resources and what a file says of its run. `model` is what resume must be given, if
// anything.
RunOptions read_run_options(const Arguments& arguments, const std::optional<std::string>& output,
                            const std::optional<std::string>& model);

// Prints the results and their warnings. `written` is the file, if one was.
ExitStatus report_results(const Arguments& arguments, const Results& results,
                          const std::optional<std::string>& written);

}  // namespace manypaths
