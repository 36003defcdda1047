// The derivatives of the final means by parameters: pathwise, adjoint, or by central differences.
#pragma once

#include "stats/statistic.hpp"

namespace manypaths {

// Each path's derivative at the batch's stage, by the run's method.
Series derivative_series(const BatchValues& batch, std::size_t sensitivity, std::size_t scenario,
                         std::size_t column);

}  // namespace manypaths
