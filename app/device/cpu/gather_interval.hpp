#pragma once

#include <manypaths/abi.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace manypaths {

// The steps from one gathering of the running paths to the next. If a share h of the paths ends in
// each step, T steps leave about h T / 2 of the lanes idle, and a gathering that costs c steps adds
// c / T. The sum is least at T = sqrt(2 c / h).
class GatherInterval {
 public:
  // The interval is a power of two, so no interval spans a check for non-finite states.
  [[nodiscard]] std::uint64_t end_after(std::uint64_t step) const {
    return (step / steps_ + 1) * steps_;
  }

  void record(std::uint64_t steps, std::size_t before, std::size_t after, bool has_vectors) {
    // Without vectors an idle lane costs only its noise.
    const double cost = has_vectors ? 1.5 : 12;
    if (before >= MP_TILE_LANES) {
      const double hazard =
          std::log((static_cast<double>(before) + 1) / static_cast<double>(after + 1)) /
          static_cast<double>(steps);
      const double best =
          std::clamp<double>(std::sqrt(2 * cost / hazard), shortest, MP_FINITE_CHECK_STEPS);
      steps_ = std::bit_floor(static_cast<std::uint64_t>(best));
    }
  }

 private:
  static constexpr int shortest = 4;  // steps that use whole blocks of Philox

  std::uint64_t steps_ = MP_FINITE_CHECK_STEPS;
};

}  // namespace manypaths
