// The parts of a simulation that come from sweeps and files.
#pragma once

#include <functional>

#include "run/plan.hpp"

namespace manypaths {

inline constexpr std::size_t most_scenarios = 65535;

// These fill in the simulation's members of their names. It must have its parameters.
void read_scenarios(const Request& request, Simulation& simulation);
void read_path_parameters(const Request& request, Simulation& simulation);
void read_tables(const Request& request, Simulation& simulation);

// Runs the model's prepare for each scenario and row, once dt is known. `change` may alter the
// parameters first.
void prepare_all_constants(Simulation& simulation,
                           const std::function<Parameters(const Parameters&)>& change = {});

}  // namespace manypaths
