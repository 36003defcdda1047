// A finished run, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "io/result_file.hpp"
#include "run/driver.hpp"

namespace manypaths {

struct Report {
  const Simulation& simulation;
  const Provenance& provenance;
  const Outcome& outcome;
  std::vector<std::string> warnings;
  double wall_seconds;

  [[nodiscard]] double path_steps_per_second() const {
    return static_cast<double>(outcome.tally.path_steps) / outcome.simulate_seconds;
  }
};

std::string text_report(const Report& report);
std::string json_report(const Report& report);

// `value`, down to the place of the `digits`-th significant digit of `scale`.
std::string rounded(double value, double scale, int digits);

}  // namespace manypaths
