// The parts of planning that only a filter and splitting have.
#pragma once

#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// Refuses a model without the method's function.
void check_model_suits_method(const Simulation& simulation);

// The columns that a filter needs beside the time.
std::vector<std::string> data_names(const Simulation& simulation);

// Reads the data, and lays the steps out between its times.
void plan_filter(const RunSpec& spec, Simulation& simulation);

// The simulation comes with the paths of one island, and leaves with those of all.
void choose_islands(Simulation& simulation);

// Needs the constants. A single level gets round ones below it, from where ordinary paths get to.
void choose_score_levels(const RunSpec& spec, Simulation& simulation);

// Refuses records that would take too much memory.
void check_island_records(const Simulation& simulation);

}  // namespace manypaths
