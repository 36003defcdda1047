// Longstaff and Schwartz's (2001) backward regression, which fits a rule for early exercise.
#pragma once

#include "design/simulation.hpp"
#include "device/backend.hpp"

namespace manypaths {

// Training takes the paths from this one on, which lie far from those that are priced.
inline constexpr std::uint64_t first_training_path = std::uint64_t{1} << 63;

// The steps after which the model can be exercised.
std::vector<std::uint64_t> exercise_steps(const Simulation& simulation);

// A rule for each scenario, from simulation.train_paths paths. It has the same bits on any back
// end.
ExerciseRule train_exercise_rule(const Simulation& simulation, const Resources& resources,
                                 Diagnostics& notes);

}  // namespace manypaths
