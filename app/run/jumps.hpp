// A pathwise derivative misses any jump of an output, and its error bar does not show that. So a
// few trial paths are searched for jumps first.
#pragma once

#include "plugin/simulation.hpp"

namespace manypaths {

// Adds a jump_warning to the notes for each output in which it finds one.
void note_jumps(Simulation& simulation);

std::string jump_warning(const std::string& outputs);
bool is_said_to_jump(const std::string& output, const std::vector<std::string>& warnings);

}  // namespace manypaths
