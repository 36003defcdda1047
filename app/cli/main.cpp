#include <unistd.h>

#include <csignal>
#include <string_view>

#include "cli/commands.hpp"

namespace {

void report_crash(int /*signal*/) {
  constexpr std::string_view message =
      "manypaths: error: crashed. In a run, look for an index out of range in the model, with "
      "'manypaths trace --debug' under gdb; in reading a result, the file is damaged\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
  _exit(static_cast<int>(manypaths::ExitStatus::failed));
}

}  // namespace

int main(int argc, char** argv) {
  // A write past the file size limit then fails with a reason, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    std::signal(fault, report_crash);
  }
  return static_cast<int>(manypaths::dispatch({argv, argv + argc}));
}
