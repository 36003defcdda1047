#include "cli/crash_report.hpp"

#include <fmt/format.h>
#include <sys/time.h>

#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "core/text.hpp"
#include "store/output_file.hpp"

namespace manypaths {
namespace {

// Counts the processor's time, not the clock's, so a slow disk cannot set it off. 0 lifts the
// limit.
void limit_processor_seconds(int seconds) {
  const itimerval timer{{0, 0}, {seconds, 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace

void report_crashes() {
  on_crash(
      "error: the run crashed; look in the model for an index out of range, endless recursion, or "
      "a throw, abort or exit, with 'manypaths trace --debug' under gdb",
      static_cast<int>(ExitStatus::failed));
}

StoredResult open_result(const std::string& name) {
  std::error_code absent;
  const std::string partial = OutputFile::partial_name(name);
  const bool has_partial = std::filesystem::exists(partial, absent);
  const bool has_whole = std::filesystem::exists(name, absent);
  if (has_whole && has_partial) {
    tell(fmt::format("warning: reading {}, not the unfinished run in {}", quote(name),
                     quote(partial)));
  }
  const std::string file = has_partial && !has_whole ? partial : name;
  on_crash("error: " + quote(file) + " is damaged: HDF5 cannot read it",
           static_cast<int>(ExitStatus::bad_input));
  limit_processor_seconds(20);
  StoredResult stored(file);
  limit_processor_seconds(0);
  return stored;
}

}  // namespace manypaths
