// A pathwise derivative misses any jump of an output, and its error bar does not show that. So a
// few trial paths are searched for jumps first.
#pragma once

#include "design/simulation.hpp"

namespace manypaths {

// Adds a jump_warning to the notes for each output in which it finds one.
void note_jumps(Simulation& simulation);

}  // namespace manypaths
