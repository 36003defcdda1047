// Least squares from the normal equations, for functions that may be nearly or wholly dependent.
#pragma once

#include <cstddef>
#include <vector>

namespace manypaths {

struct LeastSquares {
  std::vector<double> coefficients;  // 0 for a function that the others span
  std::size_t dependent = 0;         // how many of those there are, not counting any that are all 0
};

// `products` has the sums of products of the functions, and last of the value to be fitted.
LeastSquares fit_least_squares(std::vector<std::vector<double>> products);

}  // namespace manypaths
