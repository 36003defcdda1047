#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "stats/results.hpp"

namespace manypaths {

// An interrupt ends with 128 + its signal.
enum class ExitStatus : std::uint8_t {
  done = 0,
  failed = 1,
  bad_input = 2,
  some_paths_failed = 3,
  goal_not_reached = 4
};

struct Command {
  std::string name;
  std::string operand;  // such as "MODEL" or "FILE..."; empty if the command takes none
  std::string summary;
  std::string example;
  std::vector<OptionGroup> options;
  ExitStatus (*carry_out)(const Arguments&);
};

std::vector<Command> run_commands();  // `run`, and then the methods' own
Command resume_command();
Command merge_command();
Command verify_command();
Command list_command();
Command describe_command();
Command devices_command();
Command new_command();
Command build_command();
Command check_command();
Command trace_command();
Command show_command();
Command export_command();
Command plot_command();

// Reports any error or interrupt of the task, and gives the status for it.
ExitStatus guarded(const std::function<ExitStatus()>& task);

// Carries out a whole command line, and reports any error.
ExitStatus dispatch(const std::vector<std::string>& words);

// One line on standard error.
void tell(const std::string& message);

// Each after its level.
void tell_diagnostics(const Diagnostics& diagnostics);

// A stored run's warnings and failed paths.
void tell_warnings(const Results& results);

}  // namespace manypaths
