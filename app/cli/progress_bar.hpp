#pragma once

#include <chrono>

namespace manypaths {

// One line on standard error that redraws itself, if that is a terminal, and goes when it is done.
class ProgressBar {
 public:
  // A run whose length is not known has 0 path-steps, and gets a count in place of the bar.
  ProgressBar(double path_steps, bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void draw(double path_steps_done);

 private:
  double path_steps_;
  bool enabled_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace manypaths
