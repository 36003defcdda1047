// Giving a model's tables their values.
#pragma once

#include "design/simulation.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// The simulation must have its parameters.
void read_tables(const RunSpec& spec, Simulation& simulation);

// Reads again the tables of which a result has only the path and the hash. A file that is no longer
// there is looked for beside the result.
void restore_tables(const std::filesystem::path& result, Simulation& simulation);

}  // namespace manypaths
