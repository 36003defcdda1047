// The field table's options on a command line.
#pragma once

#include "cli/arguments.hpp"
#include "core/events.hpp"
#include "plan/option_table.hpp"

namespace manypaths {

OptionGroup options_of(OptionTopic group);

// Reads the run options that the command has and that the user gave.
RunSpec read_spec(const Arguments& arguments);

// Events that print notes on standard error, unless `quiet`, and alerts in any case.
Events printed_events(bool quiet);

// Loads the command's model, and gives the main thread a stack with room for it.
Plugin load_for_command(const Arguments& arguments, const RunSpec& spec);

inline const Option json_option{"json", "", "print the result as JSON"};
inline const Option model_option{
    "model", "MODEL",
    "the file's model, if it is not a shipped one: its .cpp source or its plugin"};

}  // namespace manypaths
