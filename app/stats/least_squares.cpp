#include "stats/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace manypaths {

// Symmetric elimination with pivoting. Each pivot is the function with the largest share of its own
// sum of squares left, which is the same as scaling all functions to length 1 first.
LeastSquares fit_least_squares(std::vector<std::vector<double>> products) {
  constexpr double negligible = 1e-12;  // a smaller share is mostly rounding
  const std::size_t count = products.size() - 1;
  std::vector<double> sizes(count);
  std::vector<std::size_t> waiting;
  for (std::size_t k = 0; k < count; ++k) {
    sizes[k] = products[k][k];
    if (std::isnormal(sizes[k])) {
      waiting.push_back(k);
    }
  }
  const auto share_left = [&](std::size_t k) { return products[k][k] / sizes[k]; };
  std::vector<std::size_t> pivots;
  while (!waiting.empty()) {
    const std::size_t pivot = std::ranges::max(waiting, {}, share_left);
    if (!(share_left(pivot) > negligible)) {
      break;
    }
    std::erase(waiting, pivot);
    pivots.push_back(pivot);
    for (const std::size_t row : waiting) {
      const double factor = products[row][pivot] / products[pivot][pivot];
      for (std::size_t column = 0; column <= count; ++column) {
        products[row][column] -= factor * products[pivot][column];
      }
    }
  }
  LeastSquares fit{std::vector<double>(count), waiting.size()};
  for (std::size_t i = pivots.size(); i-- > 0;) {
    const std::vector<double>& row = products[pivots[i]];
    double rest = row[count];
    for (const std::size_t later : pivots | std::views::drop(i + 1)) {
      rest -= row[later] * fit.coefficients[later];
    }
    fit.coefficients[pivots[i]] = rest / row[pivots[i]];
  }
  return fit;
}

}  // namespace manypaths
