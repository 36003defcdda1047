// What float32 or --fused does to a run's means and tallies, measured on the same noise.
#pragma once

#include <string>
#include <vector>

#include "run/trial.hpp"

namespace manypaths {

// `check` fails a bias from the standard error of this many paths on, and a run warns of it.
inline constexpr double rounding_paths = 1e6;

struct RoundingEffect {
  std::string subject;  // an output, or a part of a tally
  double bias;          // the mean, less the reference's
  double std_error;
  double sd;  // of a path's reference value; 0 if it varies only by rounding
  double mean;
  double range = 0;             // that the output covers along a path, if `sd` is 0 and it is known
  double least_errors = 4.5;    // a smaller bias, in standard errors, may be the trial's own noise
  double resolution = 0x1p-23;  // of the numbers, relative to their size

  // The bias is beyond its own noise, and beyond the standard error of this many paths; or the
  // floats near the mean lie too far apart for the output's spread.
  [[nodiscard]] bool matters(double paths) const;

  [[nodiscard]] std::string describe() const;
};

// The effects on each column and tally, from trial paths on the CPU, against the reference code.
// They take about this many draws, in one scenario and one row of any path parameters.
std::vector<RoundingEffect> measure_rounding(const Trial& trial, const Plugin& reference,
                                             std::size_t scenario, std::size_t row,
                                             std::uint64_t draws);

// Tries every scenario of a run in float32. It notes codes::too_coarse for a bias that would show
// in this run, and rounding_bias for one that would only in a longer one.
Diagnostics find_float32_bias(const Trial& trial);

}  // namespace manypaths
