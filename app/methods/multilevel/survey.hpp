// What a multilevel run must know of the steps before it compares any.
#pragma once

#include "run/trial.hpp"

namespace manypaths {

struct LevelSurvey {
  std::uint64_t least_levels;  // that reach each feature of the model
  std::uint64_t first_steps;   // to start from; above the run's own if paths blow up at those
};

// A multilevel run judges its bias by its finest levels, which can all be too coarse to show some
// feature of the model. So this reads the tables, and takes a few paths through every level up to
// 2,048 steps. It refuses a model whose levels cannot be compared.
LevelSurvey survey_levels(const Trial& trial);

}  // namespace manypaths
