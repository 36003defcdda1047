#pragma once

#include <algorithm>
#include <cstdint>

#include "device/cuda/cuda_worker.hpp"

namespace manypaths {

// How often a launch may call a path's step before it pauses that path, if steps repeat. The budget
// follows the clock, so that a launch lasts about a tenth of a second whatever a call costs.
class CallBudget {
 public:
  [[nodiscard]] std::uint32_t for_each_of(std::uint64_t paths) const {
    const auto load = static_cast<double>(std::max(paths, full_card_paths));
    return static_cast<std::uint32_t>(std::clamp(calls_ / load, 16.0, 0x1p22));
  }

  // Adjusts the budget after a launch that paused some paths.
  void record(double seconds) {
    constexpr double wished_seconds = 0.1;
    calls_ = std::clamp(calls_ * std::min(wished_seconds / seconds, 8.0), 0x1p20, 0x1p34);
  }

 private:
  double calls_ = 0x1p25;  // over all paths
};

}  // namespace manypaths
