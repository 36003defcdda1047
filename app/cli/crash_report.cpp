#include "cli/crash_report.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "cli/commands.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

// A signal handler can reach only static data.
struct LastWords {
  std::array<char, 4096> line;
  ExitStatus status;
} last_words;

void say_last_words(int /*signal*/) {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, last_words.line.data(), std::strlen(last_words.line.data()));
  _exit(static_cast<int>(last_words.status));
}

void on_crash(const std::string& message, ExitStatus status) {
  std::snprintf(last_words.line.data(), last_words.line.size(), "manypaths: error: %s\n",
                message.c_str());
  last_words.status = status;
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM}) {
    std::signal(fault, say_last_words);
  }
}

// Counts the processor's time, not the clock's, so a slow disk cannot set it off. 0 lifts the
// limit.
void limit_processor_seconds(int seconds) {
  const itimerval timer{{0, 0}, {seconds, 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace

void report_crashes() {
  on_crash(
      "the run crashed; look for an index out of range in the model, with 'manypaths trace "
      "--debug' under gdb",
      ExitStatus::failed);
}

StoredResult open_result(const std::string& file) {
  on_crash(quote(file) + " is damaged: HDF5 cannot read it", ExitStatus::bad_input);
  limit_processor_seconds(20);
  StoredResult stored(file);
  limit_processor_seconds(0);
  return stored;
}

}  // namespace manypaths
