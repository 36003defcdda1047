#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>

namespace manypaths {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::string time_left(double seconds) {
  if (seconds < 100) {
    return fmt::format("{:.0f} s", std::ceil(seconds));
  }
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

int terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_) {
    std::fputs(clear_line, stderr);
  }
}

void ProgressBar::draw(const ProgressReport& progress) {
  if (std::exchange(all_, progress.all) != progress.all && drawn_) {
    since_start_ = {};
    return;
  }
  if (!enabled_ || progress.settled <= progress.at_start) {
    return;
  }
  const double rate = (progress.settled - progress.at_start) / since_start_.seconds();
  const double share_done = all_ > 0 ? std::min(1.0, progress.settled / all_) : 0;
  const int width = terminal_width();
  const int cells = std::clamp(width - 50, 0, 40);
  const auto full = static_cast<int>(share_done * cells);
  const std::string line =
      all_ == 0
          ? fmt::format("{:.2e} path-steps so far  {:.2e} path-steps/s", progress.settled, rate)
          : fmt::format("[{}{}] {:3.0f}%  {:.2e} path-steps/s  {} left", std::string(full, '#'),
                        std::string(cells - full, '.'), std::floor(100 * share_done), rate,
                        time_left(all_ * (1 - share_done) / rate));
  std::fputs((clear_line + line.substr(0, width - 1)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace manypaths
