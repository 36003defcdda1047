// Tabulates the quantiles of a log-concave density. It uses only the SDK's math, so that a table
// has the same bits on every machine, which those of a library built on libm would not.
#pragma once

#include <functional>
#include <vector>

namespace manypaths {

// The logarithm of a density, less its value at the mode, which is 0.
using LogDensity = std::function<double(double)>;

// Returns a table for table_value, whose function is the quantile at Phi(z). Its error is about
// 1e-11 of the quantile or of `width`, the density's width at its mode.
std::vector<double> tabulate_quantiles(const LogDensity& log_density, double width);

}  // namespace manypaths
