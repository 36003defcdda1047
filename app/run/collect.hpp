// From a simulation and its totals to its results.
#pragma once

#include "io/results.hpp"
#include "run/driver.hpp"

namespace manypaths {

// The settings, and the arrays that the run will fill.
Results outline_results(const Simulation& simulation, const Backend& backend,
                        const std::string& command_line);

void fill_results(const Simulation& simulation, Engine& engine, std::span<const Outline> outlines,
                  const Totals& totals, Results& results);

}  // namespace manypaths
