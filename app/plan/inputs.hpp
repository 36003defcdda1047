// The parts of a plan that come from sweeps and files.
#pragma once

#include <functional>

#include "plan/planning.hpp"

namespace manypaths {

inline constexpr std::size_t max_scenarios = 65535;

// Turns the spec's parameter files into its parameters. It needs no model.
void read_parameter_files(RunSpec& spec);

// Fills in the plan's scenarios, path parameters and tables. It must have its parameters.
void read_inputs(const RunSpec& spec, Plan& plan);

// Runs the model's prepare for each scenario and row, on this code and these steps. `change` may
// alter the parameters first. `notices` are those of the whole run.
SharedConstants prepare_all_constants(
    const Plan& plan, const Plugin& plugin, const TimeGrid& grid, Notices& notices,
    const std::function<Parameters(const Parameters&)>& change = {});

// A program that steps beside the plan's own, and scores nothing. It still has the same constants.
PathProgram coupled_program(const Plan& plan);

// Returns a program for the plan's paths at half the step.
PathProgram half_step_program(const Plan& plan, Notices& notices);

}  // namespace manypaths
