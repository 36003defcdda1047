// Whether to compile a model's step for the CPU's lanes in lockstep; see the SDK's lockstep.hpp.
#pragma once

#include <span>

#include "model/own_headers.hpp"

namespace manypaths {

// True if the model has prepare_step, and its text has no type test and no reinterpretation of
// memory. A model with either might compile in lockstep, but give other numbers there.
bool suits_lockstep(std::span<const Header> files);

}  // namespace manypaths
