// Lets a model without MP_FN run on a GPU, where nvcc takes an unmarked function for the host's.
#pragma once

#include <span>

#include "model/own_headers.hpp"

namespace manypaths {

// Marks the functions that a path can reach by name, and the constant arrays that they read, in the
// texts of a source and its headers. Every line keeps its number.
void mark_for_device(std::span<Header> files);

}  // namespace manypaths
