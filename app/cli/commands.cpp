#include "cli/commands.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/signals.hpp"
#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "report/table.hpp"
#include "run/communicator.hpp"
#include "stats/failures.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands = run_commands();
  commands.insert(commands.end(), {list_command(), describe_command(), devices_command(),
                                   new_command(), build_command(), check_command(), trace_command(),
                                   show_command(), export_command(), plot_command(),
                                   resume_command(), merge_command(), verify_command()});
  for (Command& command : commands) {
    command.options.push_back({"Help", {{"help,h", "", "show this help"}}});
  }
  return commands;
}

void print_overview(const std::vector<Command>& commands) {
  Table table("ll");
  for (const Command& command : commands) {
    table.add({command.name + " " + command.operand, command.summary});
  }
  fmt::print(
      "manypaths {}: Monte Carlo paths on a GPU or a CPU, with the same bits on both.\n\n"
      "Usage: manypaths COMMAND [options]\n\n{}\n"
      "Example: {}\nEach command has its own --help.\n",
      program_version, table.format("  "), commands[0].example);
}

void print_help(const Command& command) {
  fmt::print("Usage: manypaths {} {}{}[options]\n\n{}.\n{}\nExample: {}\n", command.name,
             command.operand, command.operand.empty() ? "" : " ", command.summary,
             format_options(command.options), command.example);
}

void check_operands(const Command& command, const std::vector<std::string>& operands) {
  const std::size_t wanted = command.operand.empty() ? 0 : 1;
  if (operands.size() < wanted) {
    refuse("{} needs a {}, as in: {}", command.name, split(command.operand, '.')[0],
           command.example);
  }
  if (operands.size() > wanted && !command.operand.ends_with("...")) {
    refuse("{} does not expect {}; see manypaths {} --help", command.name, quote(operands[wanted]),
           command.name);
  }
}

ExitStatus carry_out(std::vector<std::string> words) {
  const std::vector<Command> commands = all_commands();
  if (words.size() == 3 && words[1] == "help") {
    words = {words[0], words[2], "--help"};
  }
  if (words.size() < 2 || words[1] == "help" || words[1] == "--help" || words[1] == "-h") {
    print_overview(commands);
    return words.size() < 2 ? ExitStatus::bad_input : ExitStatus::done;
  }
  if (words[1] == "--version") {
    fmt::print("manypaths {}\n", program_version);
    return ExitStatus::done;
  }
  const auto command = std::ranges::find(commands, words[1], &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names(commands.size());
    std::ranges::transform(commands, names.begin(), &Command::name);
    refuse("there is no command {}; {}", quote(words[1]), suggest(words[1], names));
  }
  const Arguments arguments(words, command->options);
  if (arguments.has("help")) {
    print_help(*command);
    return ExitStatus::done;
  }
  check_operands(*command, arguments.operands());
  return command->carry_out(arguments);
}

}  // namespace

void tell(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "manypaths: %s\n", printable(message).c_str());
}

void tell_diagnostics(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    // The summary shows these itself.
    if (diagnostic.code != codes::converted_time) {
      tell(fmt::format("{}: {}", diagnostic.level(), diagnostic.message));
    }
  }
}

void tell_warnings(const Results& results) {
  tell_diagnostics(find_diagnostics(results));
  if (const std::string failures = describe_failures(results); !failures.empty()) {
    tell(failures);
  }
}

ExitStatus guarded(const std::function<ExitStatus()>& task) {
  ExitStatus status = ExitStatus::failed;
  try {
    const ExitStatus outcome = task();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      std::clearerr(stdout);
      fail("cannot write to standard output");
    }
    return outcome;
  } catch (const Cancelled& interrupt) {
    tell(interrupt.what());
    status = static_cast<ExitStatus>(128 + pending_interrupt());
  } catch (const InputError& error) {
    tell(std::string("error: ") + error.what());
    std::fputs(error.details().c_str(), stderr);
    set_advice("");  // the same command would be refused again
    status = ExitStatus::bad_input;
  } catch (const std::exception&) {
    tell("error: " + current_failure().message);
  }
  if (const std::string line = advice(); !line.empty()) {
    set_advice("");
    tell(line);
  }
  return status;
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  return guarded([&] { return carry_out(words); });
}

}  // namespace manypaths
