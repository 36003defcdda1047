// From what the user asked for to a checked simulation.
#pragma once

#include <string>
#include <vector>

#include "design/simulation.hpp"
#include "device/backend.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// The spec must be complete, and have had its parameter files read.
Simulation plan_simulation(const Plugin& plugin, const RunSpec& spec);

// The same, with the resources on which any exercise rule is fitted.
Simulation plan_simulation(const Plugin& model, const RunSpec& spec, const Resources& resources);

// This is the last stage of planning. It checks the counts, finds the named columns, prepares the
// constants and adds the variants.
void complete_plan(Simulation& simulation, const std::vector<std::string>& outputs,
                   const std::vector<std::string>& observed,
                   const std::vector<std::string>& controls);

}  // namespace manypaths
