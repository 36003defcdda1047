// Whether to compile a model's step for the CPU's lanes in lockstep; see the SDK's lockstep.hpp.
#pragma once

#include <span>

#include "model/own_headers.hpp"

namespace manypaths {

// True if the model has prepare_step, and nothing in its text can tell a double from another Real:
// no type test, overload, specialisation or reinterpretation of memory. A model with one of those
// might compile in lockstep, but give other numbers there.
bool suits_lockstep(std::span<const Header> files);

}  // namespace manypaths
