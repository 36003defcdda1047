#include "stats/regression.hpp"

#include <manypaths/math/basic.hpp>

namespace manypaths {

// Gaussian elimination, a control at a time. With residual variance s^2, the corrected mean has the
// variance s^2 (1 / n + e' S^-1 e), whose second term is the price of estimating the coefficients.
Regression regress(std::vector<std::vector<double>> squares, std::vector<double> errors,
                   double units) {
  constexpr double negligible = 1e-10;  // a share of a control's variance
  const std::size_t count = errors.size();
  const std::vector<std::vector<double>> original = squares;
  const auto is_usable = [&](std::size_t k) {
    return squares[k][k] > negligible * original[k][k] && original[k][k] > 0;
  };
  Regression result{0, 0, units, std::vector<double>(count)};
  double leverage = 1 / units;
  errors.push_back(0);
  for (std::size_t k = 0; k < count; ++k) {
    if (!is_usable(k)) {
      continue;
    }
    result.units -= 1;
    leverage += errors[k] * errors[k] / squares[k][k];
    for (std::size_t row = k + 1; row <= count; ++row) {
      const double factor = squares[row][k] / squares[k][k];
      errors[row] -= factor * errors[k];
      for (std::size_t column = k + 1; column <= count; ++column) {
        squares[row][column] -= factor * squares[k][column];
      }
    }
  }
  for (std::size_t k = count; k-- > 0;) {
    double rest = squares[k][count];
    for (std::size_t later = k + 1; later < count; ++later) {
      rest -= squares[k][later] * result.coefficients[later];
    }
    result.coefficients[k] = is_usable(k) ? rest / squares[k][k] : 0;
  }
  result.correction = -errors[count];
  const double variance = mp::max(squares[count][count], 0) / (result.units - 1) * leverage;
  result.std_error =
      result.units > 1 && !mp::is_nan(variance) ? mp::sqrt(variance) : mp::not_a_number();
  return result;
}

}  // namespace manypaths
