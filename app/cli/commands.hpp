#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/arguments.hpp"

namespace manypaths {

enum class ExitStatus : std::uint8_t {
  done = 0,
  failed = 1,
  bad_input = 2,
  some_paths_failed = 3,
  tolerance_not_reached = 4
};

struct Command {
  std::string name;
  std::string operand;  // such as "MODEL"; empty if the command takes none
  std::string summary;
  std::string example;
  std::vector<OptionGroup> options;
  ExitStatus (*carry_out)(const Arguments&);
};

Command run_command();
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

// Carries out a whole command line, and reports any error.
ExitStatus dispatch(const std::vector<std::string>& words);

// One line on standard error.
void tell(const std::string& message);

}  // namespace manypaths
