#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// Checks the simulation's bins against the model's tallies, completes them, and makes its meshes.
void choose_meshes(Simulation& simulation);

}  // namespace manypaths
