#include "backend/pace.hpp"

#include <manypaths/abi.h>

#include <algorithm>

namespace manypaths {

double Pace::load(std::uint64_t paths) const {
  return static_cast<double>(std::max(paths, tempo_.full_paths));
}

// Growth is capped, since the next steps may cost more than the last.
double Pace::adjusted(double wished, std::uint64_t taken, double seconds) const {
  const auto steps = static_cast<double>(taken);
  const double fitting = steps * tempo_.job_seconds / seconds;
  return seconds > tempo_.job_seconds ? fitting : std::max(wished, std::min(fitting, 4 * steps));
}

// A job stretches a little rather than leave a stub, and otherwise ends at a test of the state,
// where a kernel's groups of steps end too.
std::uint64_t Pace::end_of_job(std::uint64_t first, std::uint64_t last, double steps) const {
  std::uint64_t end = last;
  if (static_cast<double>(last - first) > 1.25 * steps) {
    end = first + std::max<std::uint64_t>(1, static_cast<std::uint64_t>(steps));
    end -= steps >= 2 * MP_FINITE_CHECK_STEPS ? end % MP_FINITE_CHECK_STEPS : 0;
  }
  return std::min(end, first + tempo_.most_steps);
}

std::uint64_t Pace::most_paths() const {
  return std::max(tempo_.full_paths,
                  static_cast<std::uint64_t>(std::min<double>(path_steps_, 0x1p40)));
}

}  // namespace manypaths
