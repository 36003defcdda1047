// A difference is biased where the mean has a kink, a jump or a sharp bend within the parameter's
// move. So trial paths first compare it with the one-sided differences, and with a narrower one.
#pragma once

#include "methods/derivatives/pathwise_trial.hpp"
#include "methods/derivatives/targets.hpp"

namespace manypaths {

// The narrowest span of a parameter's difference in any scenario; 0 if one cannot be taken.
double least_span(const Plan& plan, const Target& target);

// Gives a parameter an absolute bump where its share would be lost in rounding. If the share
// `is_default`, it also does where that is too wide for a kink, or too narrow for a heavy tail.
void choose_bumps(Plan& plan, const Resources& resources, bool is_default, const Flaws& flaws);

}  // namespace manypaths
