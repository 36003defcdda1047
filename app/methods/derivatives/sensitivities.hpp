// The derivatives of the final means by parameters: pathwise, adjoint, or by central differences.
#pragma once

#include "methods/derivatives/method.hpp"
#include "stats/statistic.hpp"

namespace manypaths {

const Statistic* sensitivities_statistic();
const Statistic* time_sensitivities_statistic();
const Statistic* table_sensitivities_statistic();
const Statistic* second_order_statistic();
const Statistic* difference_bias_statistic();
const Statistic* time_difference_bias_statistic();

// How the names of the arrays start that hold the derivatives by a table's nodes.
inline std::string node_arrays_of(const std::string& table) { return "sensitivity_" + table; }

// If a column's derivative by a sensitivity is a difference, that one's place among the moved
// parameters.
std::optional<std::size_t> difference_of(const Plan& plan, std::size_t sensitivity,
                                         std::size_t column);

// Makes the mean and the standard error of `kind` NaN.
void withhold(Results& results, const std::string& kind, const Place& place);

// Widens a standard error so that its interval covers a bias of up to `bound`. It is left as it is,
// and the result is false, where so small a bias changes no interval.
bool widen_for_bias(double& std_error, double bound);

// Few paths, or none, may straddle a rare jump. As in Agresti and Coull's interval for a
// proportion, this makes the variance count two more that do. Each moves the mean by `one_jump`.
void widen_for_jumps(double& std_error, double one_jump);

// Stores the derivative of a series at {scenario, output, any time, sensitivity}. It is withheld if
// planning has found it wrong, or if it lacks any of the `paths` that have a value.
void store_derivative(const Estimates& estimates, Results& results, const std::string& kind,
                      const Place& place, std::size_t series, double paths);

// Each path's derivative at the batch's stage, by the method for that column.
Series derivative_series(const BatchValues& batch, std::size_t sensitivity, std::size_t scenario,
                         std::size_t column);

}  // namespace manypaths
