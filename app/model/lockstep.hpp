// Whether to compile a model's step for the CPU's lanes in lockstep; see the SDK's lockstep.hpp.
#pragma once

#include <span>

#include "model/own_headers.hpp"

namespace manypaths {

// True for a model with prepare_step, unless its text could tell what its Real is or holds. Such a
// model would compile, and give other numbers.
bool suits_lockstep(std::span<const Header> files);

}  // namespace manypaths
