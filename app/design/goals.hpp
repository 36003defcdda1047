// The errors that --tolerance and --total-error ask for.
#pragma once

#include <cmath>

#include "design/design.hpp"

namespace manypaths {

struct Goal {
  std::size_t column;
  double error;
  bool is_relative;

  [[nodiscard]] double for_mean(double mean) const {
    return error * (is_relative ? std::abs(mean) : 1);
  }
};

// Each text is OUTPUT=ERROR or OUTPUT=PERCENT%. `option` starts any refusal.
std::vector<Goal> goals_of(const Design& design, const std::vector<std::string>& texts,
                           const std::string& option);

}  // namespace manypaths
