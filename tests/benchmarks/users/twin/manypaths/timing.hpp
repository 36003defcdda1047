// A twin's main program.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "context.hpp"

namespace twin {

// These are sums over paths, of the first output, the steps taken and the tally's scores.
struct Totals {
  double output = 0, steps = 0;
  double cells[tally_cells] = {};
};

struct Measurement {
  double seconds;
  Totals totals;
};

// Returns the paths that take about so long. The trial runs also warm the processor up.
std::int64_t paths_lasting(const auto& simulator, double seconds) {
  constexpr std::int64_t unit = 256;
  simulator.run(unit, 0);
  for (std::int64_t units = 1;; units *= 2) {
    const double taken = simulator.run(units * unit, 0).seconds;
    if (taken > seconds / 8) {
      return static_cast<std::int64_t>(std::ceil(units * seconds / taken)) * unit;
    }
  }
}

// Times one run in each of the simulator's ways. For the fastest, it prints the paths, the
// path-steps a second, and the means of the first output and of the tally's cells.
template <class Simulator>
int report(int argc, char** argv) try {
  const int steps = argc == 3 ? std::atoi(argv[1]) : 0;
  const double seconds = argc == 3 ? std::atof(argv[2]) : 0;
  if (steps < 2 || steps % 2 != 0 || !(seconds > 0)) {
    throw std::runtime_error(
        "give an even number of steps, and the seconds that a run should last");
  }
  const Simulator simulator(steps);
  const std::int64_t paths = paths_lasting(simulator, seconds);
  Measurement best = simulator.run(paths, 0);
  for (int way = 1; way < Simulator::ways; ++way) {
    best = std::ranges::min(best, simulator.run(paths, way), {}, &Measurement::seconds);
  }
  // The tally is printed so that the compiler cannot leave it out.
  std::printf("%lld %g %.12g", static_cast<long long>(paths), best.totals.steps / best.seconds,
              best.totals.output / paths);
  for (const double cell : best.totals.cells) {
    std::printf(" %g", cell / paths);
  }
  std::printf("\n");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace twin
