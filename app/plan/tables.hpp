// Giving a model's tables their values.
#pragma once

#include "plan/plan.hpp"
#include "plan/run_spec.hpp"

namespace manypaths {

// The plan must have its parameters.
void read_tables(const RunSpec& spec, Plan& plan);

// Reads again the tables of which a result has only the path and the hash. A file that is no longer
// there is looked for beside the result.
void restore_tables(const std::filesystem::path& result, Plan& plan);

}  // namespace manypaths
