// Which of a model's axes can be compiled at the length in use, in place of the declared room.
#pragma once

#include <span>

#include "model/own_headers.hpp"

namespace manypaths {

// The axes for which the texts of a source and its headers show that this changes no result. Such
// an axis only sizes arrays, and every index into those is 0, or counts up to the length in use.
std::vector<std::string> find_fixable_axes(std::span<const Header> files);

}  // namespace manypaths
