#include <csignal>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/signals.hpp"

int main(int argc, char** argv) {
  // A write past the file size limit then fails with a reason, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  manypaths::handle_interrupts();
  manypaths::report_crashes();
  return static_cast<int>(manypaths::dispatch({argv, argv + argc}));
}
