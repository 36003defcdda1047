#pragma once

#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// Reads the columns that the simulation's data names, and lays the steps out from the start to
// their times.
void read_filter_data(const RunSpec& spec, Simulation& simulation);

}  // namespace manypaths
