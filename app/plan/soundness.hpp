// Models and settings that would give wrong numbers. `check` reports them, and a run refuses them.
#pragma once

#include <string>

#include "run/trial.hpp"

namespace manypaths {

// What makes the model's paths depend on more than the run's inputs; empty if nothing does.
std::string find_hidden_input(const Trial& trial);

// Refuses a planned run for that, or for a bias that float32 gives it.
void refuse_if_unsound(const Trial& trial);

}  // namespace manypaths
