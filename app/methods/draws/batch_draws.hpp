// Draws a batch's parameters on the processor, and turns them into each program's rows.
#pragma once

#include "methods/draws/source.hpp"

namespace manypaths {

// Implements ConstantsSource::open for drawn parameters.
std::unique_ptr<BatchConstants> make_batch_draws(const DrawSource& source, Backend& backend,
                                                 std::span<const PathProgram> programs,
                                                 std::uint64_t capacity);

}  // namespace manypaths
