#include "device/launch_sizer.hpp"

#include <manypaths/abi.h>

#include <algorithm>

namespace manypaths {
namespace {

std::uint64_t whole(double paths) { return static_cast<std::uint64_t>(std::min(paths, 0x1p40)); }

}  // namespace

double LaunchSizer::load(std::uint64_t paths) const {
  return static_cast<double>(std::max(paths, limits_.full_paths));
}

// The next steps may cost more than the last, so a job grows at most fourfold, or to a sixteenth of
// the wished time.
double LaunchSizer::adjusted(double wished, std::uint64_t taken, double seconds) const {
  const auto steps = static_cast<double>(taken);
  const double fitting = steps * limits_.job_seconds / seconds;
  return seconds > limits_.job_seconds
             ? fitting
             : std::max(wished, std::clamp(4 * steps, fitting / 16, fitting));
}

// Further steps would have cost nothing. A batch that takes them all in one job need not store its
// states.
void LaunchSizer::learn_all_ended(std::uint64_t paths, std::uint64_t steps, double seconds) {
  constexpr double growth = 64;
  if (seconds < limits_.job_seconds) {
    path_steps_ = std::max<double>(path_steps_, growth * static_cast<double>(steps) * load(paths));
  }
}

// A job stretches a little rather than leave a stub, and otherwise ends at a test of the state,
// where a kernel's groups of steps end too.
std::uint64_t LaunchSizer::end_of_job(std::uint64_t first, std::uint64_t last, double steps) const {
  std::uint64_t end = last;
  if (static_cast<double>(last - first) > 1.25 * steps) {
    end = first + std::max<std::uint64_t>(1, static_cast<std::uint64_t>(steps));
    end -= steps >= 2 * MP_FINITE_CHECK_STEPS ? end % MP_FINITE_CHECK_STEPS : 0;
  }
  return std::min(end, first + limits_.max_steps);
}

std::uint64_t LaunchSizer::max_paths() const {
  return std::min(std::max(limits_.full_paths, whole(path_steps_)),
                  std::max(limits_.max_lasting_paths, whole(brief_paths_)));
}

std::uint64_t LaunchSizer::paths_in_one_job(std::uint64_t steps) const {
  const std::uint64_t paths = whole(path_steps_ / static_cast<double>(steps));
  return paths >= limits_.full_paths && steps <= limits_.max_steps ? paths : 0;
}

}  // namespace manypaths
