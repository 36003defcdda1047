#pragma once

#include "core/clock.hpp"
#include "core/events.hpp"

namespace manypaths {

// One line on standard error that redraws itself, if that is a terminal, and goes when it is done.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // A run whose length is not known gets a count in place of the bar.
  void draw(const ProgressReport& progress);

 private:
  bool enabled_;
  bool drawn_ = false;
  double all_ = 0;
  Stopwatch since_start_;  // of the stage with that length
};

}  // namespace manypaths
