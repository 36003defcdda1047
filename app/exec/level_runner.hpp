#pragma once

#include "exec/runner.hpp"

namespace manypaths {

// Runs each batch of a multilevel run as one of its level's own simulation.
std::unique_ptr<Runner> make_level_runner(const RunContext& context);

}  // namespace manypaths
