// The error that an exercise rule brings into an estimate by being fitted on finitely many paths.
// All pricing paths share the rule, so their spread does not show it.
#pragma once

#include "design/design.hpp"

namespace manypaths {

// For the mean of a column, or of a difference or derivative of it, whose paths have this variance.
// It is 0 for a column that does not depend on the rule.
double rule_error(const Design& design, std::size_t column, double variance);

}  // namespace manypaths
