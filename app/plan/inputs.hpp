// The parts of a simulation that come from sweeps and files.
#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace manypaths {

inline constexpr std::size_t most_scenarios = 65535;

// Turns the spec's parameter files into its parameters. It needs no model.
void read_parameter_files(RunSpec& spec);

// Fills in the simulation's scenarios, path parameters and tables. It must have its parameters.
void read_inputs(const RunSpec& spec, Simulation& simulation);

// Runs the model's prepare for each scenario and row, once dt is known. `change` may alter the
// parameters first. `notices` are those of the whole run, of which this may be one variant.
void prepare_all_constants(Simulation& simulation, Notices& notices,
                           const std::function<Parameters(const Parameters&)>& change = {});

}  // namespace manypaths
