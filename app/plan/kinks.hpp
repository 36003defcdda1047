// A difference is biased where the mean has a kink or a jump within the parameter's move, and its
// error bar does not show that. So trial paths first compare the two one-sided differences with it.
#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// Adds a warning to the notes for each sensitivity whose differences disagree.
void note_kinks(Simulation& simulation);

}  // namespace manypaths
