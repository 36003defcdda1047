#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/signals.hpp"

int main(int argc, char** argv) {
  // A write past the file size limit then fails with a reason, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const manypaths::CrashStack stack;
  manypaths::handle_interrupts();
  manypaths::report_crashes();
  // A model that calls exit(0) must not pass for a finished run.
  static bool has_returned = false;
  std::atexit([] {
    if (!has_returned) {
      std::abort();
    }
  });
  const auto status = manypaths::dispatch({argv, argv + argc});
  has_returned = true;
  return static_cast<int>(status);
}
