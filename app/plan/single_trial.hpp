// What float32 does to a run's means, measured against float64 on the same noise.
#pragma once

#include <string>
#include <vector>

#include "design/simulation.hpp"

namespace manypaths {

// A bias matters from the standard error of this many paths on, or of a run's own if it has more.
inline constexpr std::uint64_t rounding_paths = 1'000'000;

struct RoundingEffect {
  std::string output;
  double bias;  // the mean in float32, less that in float64
  double std_error;
  double sd;  // of the output in float64; 0 if it varies only by rounding
  double mean;

  // The bias is beyond its own noise, and beyond the standard error of this many paths; or the
  // floats near the mean lie too far apart for the output's spread.
  [[nodiscard]] bool matters(std::uint64_t paths) const;

  [[nodiscard]] std::string describe() const;
};

// One effect for each column, from trial paths of a simulation in float32, on the CPU. They take
// about this many draws, in one scenario and one row of any path parameters.
std::vector<RoundingEffect> measure_rounding(const Simulation& simulation, std::size_t scenario,
                                             std::size_t row, std::uint64_t draws);

// Warns a run in float32 of the effects that matter, from a short trial.
void note_rounding(Simulation& simulation);

}  // namespace manypaths
