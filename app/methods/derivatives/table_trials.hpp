// Trial paths with the wanted tables moved, which show how their derivatives can be taken.
#pragma once

#include "methods/derivatives/method.hpp"
#include "run/trial.hpp"

namespace manypaths {

// Whether moving the table changes any scenario's constants.
bool prepare_reads(const Plan& plan, std::size_t table);

// Whether the outputs follow the tables in fine steps, as from a bisection. An adjoint pass would
// find no slope there.
bool solves_by_search(const Trial& trial);

// Whether a forward difference would be wrong, for a solver's error or a kink.
bool misreads_tiny_moves(const Trial& trial);

// Enlarges a table's move where rounding would swallow it, as when a spread of 1e-9 is added to a
// rate. A table whose natural scale is tiny keeps its small move.
void raise_lost_moves(const Resources& resources, Plan& plan);

}  // namespace manypaths
