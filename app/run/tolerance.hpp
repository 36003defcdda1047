// Running until a standard error is reached.
#pragma once

#include <string>
#include <vector>

#include "run/driver.hpp"

namespace manypaths {

class Tolerance {
 public:
  // Each of its tolerances is OUTPUT=ERROR or OUTPUT=PERCENT%. It keeps a reference to the design.
  explicit Tolerance(const Design& design);

  // Runs to the first of 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, ... leaves at which every scenario
  // meets every goal, or else to the design's last path. Returns whether they were met.
  bool run(Driver& driver) const;

 private:
  struct Goal {
    std::size_t column;
    double error;
    bool is_relative;
  };

  [[nodiscard]] bool is_met(const Totals& totals) const;

  const Design& design_;
  std::vector<Goal> goals_;
};

}  // namespace manypaths
