#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "cli/signals.hpp"
#include "core/thread_pool.hpp"
#include "store/hdf5_handle.hpp"

namespace {

// Undoes what the parent process may have left behind.
void normalise_process() {
  // A file that took the number of a closed standard stream would receive the messages.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", O_RDWR);
    }
  }
  // While SIGCHLD is ignored, nobody can learn how a compiler ended.
  std::signal(SIGCHLD, SIG_DFL);
  // A write past the file size limit then fails with a reason, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // HDF5's exit handler crashes after a failed write.
  H5dont_atexit();
  // Each further arena of malloc would take 64 MB of what ulimit -v allows.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  normalise_process();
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
