// A matrix with labels on both sides, such as one of correlations.
#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"

namespace manypaths {

// If the columns have the rows' labels in another order, this puts them in the rows' order, and
// returns true. Taken by position, they would pair the wrong variables.
bool align_columns(std::vector<std::vector<double>>& rows,
                   const std::vector<std::string>& row_labels,
                   const std::vector<std::string>& column_labels, const std::string& what,
                   Diagnostics& notes);

}  // namespace manypaths
