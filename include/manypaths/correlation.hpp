// Correlated normals from independent ones.
#pragma once

#include <manypaths/declarations.hpp>

namespace mp {

// A lower triangular L, packed row by row.
template <class Real, int Size>
struct Cholesky {
  Real entries[Size * (Size + 1) / 2];

  MP_FN Real& operator()(int row, int column) { return entries[row * (row + 1) / 2 + column]; }
  MP_FN const Real& operator()(int row, int column) const {
    return entries[row * (row + 1) / 2 + column];
  }

  MP_FN void scale_row(int row, Real factor) {
    for (int column = 0; column <= row; ++column) {
      (*this)(row, column) *= factor;
    }
  }

  // x += L z, where z is the step's first Size normals.
  MP_FN void add_to(Real (&x)[Size], auto& in) const {
    MP_UNROLL
    for (int row = 0; row < Size; ++row) {
      MP_UNROLL
      for (int column = 0; column <= row; ++column) {
        x[row] = fma((*this)(row, column), in.normal(column), x[row]);
      }
    }
  }
};

// For prepare: the L with L L^T = matrix, a correlation or covariance matrix. A singular one is
// fine, such as a correlation of 1; one that is not positive semi-definite is refused.
template <class Real, int Size>
Cholesky<Real, Size> cholesky(const Real (&matrix)[Size][Size]) {
  constexpr const char* refusal =
      "the correlation matrix is not positive semi-definite: no variables can have all of these "
      "correlations at once";
  constexpr double rounding = 1e-12;  // a smaller share of a variance is taken as none
  Cholesky<Real, Size> factor{};
  for (int column = 0; column < Size; ++column) {
    for (int row = column; row < Size; ++row) {
      const Real asymmetry = matrix[row][column] - matrix[column][row];
      require(asymmetry * asymmetry <= 1e-20 * abs(matrix[row][row] * matrix[column][column]),
              "the correlation or covariance matrix is not symmetric");
      Real rest = matrix[row][column];
      for (int k = 0; k < column; ++k) {
        rest -= factor(row, k) * factor(column, k);
      }
      if (row == column) {
        require(rest >= -1000 * rounding * matrix[row][row], refusal);
        factor(row, row) =
            rest > rounding * matrix[row][row] ? sqrt(rest) : sqrt(detail::vanished(rest));
      } else if (factor(column, column) > 0) {
        factor(row, column) = rest / factor(column, column);
      } else {
        require(rest * rest <= rounding * matrix[row][row] * matrix[column][column], refusal);
      }
    }
  }
  return factor;
}

}  // namespace mp
