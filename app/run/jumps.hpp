// A pathwise derivative misses any jump of an output, and its error bar does not show that. So a
// few trial paths are searched for jumps first.
#pragma once

#include "plugin/simulation.hpp"

namespace manypaths {

// Adds a jump_warning to the notes for each output in which it finds one.
void note_jumps(Simulation& simulation);

std::string jump_warning(const std::string& outputs);

}  // namespace manypaths
