// Running until a standard error is reached.
#pragma once

#include <string>
#include <vector>

#include "run/driver.hpp"

namespace manypaths {

class Tolerance {
 public:
  // Each text is OUTPUT=ERROR or OUTPUT=PERCENT%.
  Tolerance(const std::vector<std::string>& texts, const Simulation& simulation);

  // Runs to the first of 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, ... leaves at which every scenario
  // meets every goal, or else to the simulation's last path. Returns whether they were met.
  bool run(const Simulation& simulation, Engine& engine, const ProgressCallback& show_progress,
           Totals& totals) const;

 private:
  struct Goal {
    std::size_t column;
    double error;
    bool is_relative;
  };

  [[nodiscard]] bool is_met(const Simulation& simulation, const SeriesPlan& plan,
                            const Totals& totals) const;

  std::vector<Goal> goals_;
};

}  // namespace manypaths
