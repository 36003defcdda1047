// Which estimators go with which runs.
#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// Refuses a combination that is not sound, with the reason. It needs no columns or constants.
void check_estimator(const Simulation& simulation);

// Refuses one mean for a control that a few trial paths show to differ between the scenarios.
void check_control_means(const Simulation& simulation);

// Notes the outputs that their controls match on nearly every trial path. What is left of their
// variance rests on the few other paths.
void note_near_exact_controls(Simulation& simulation);

// Warns a multilevel run of random numbers that its step sizes do not share.
void note_uncoupled_draws(Simulation& simulation);

}  // namespace manypaths
