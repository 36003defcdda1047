// Which estimators go with which runs.
#pragma once

#include "run/trial.hpp"

namespace manypaths {

// Refuses a combination that is not sound, with the reason. It needs no columns or constants.
void check_estimator(const Plan& plan);

// Refuses one mean for a control that a few trial paths show to differ between the scenarios.
void check_control_means(const Trial& trial);

// Notes the outputs that their controls match on nearly every trial path. What is left of their
// variance rests on the few other paths.
Diagnostics find_near_exact_controls(const Trial& trial);

}  // namespace manypaths
