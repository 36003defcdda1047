// Correlated normals from independent ones.
#pragma once

#include <cstdio>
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

namespace detail {

// Factors the matrix with its variances raised by the share `jitter`. False if that fails.
template <class Real, int Size>
bool factorise(const Real (&matrix)[Size][Size], double jitter, Cholesky<Real, Size>& factor) {
  constexpr double rounding = 1e-12;  // a smaller share of a variance is taken as none
  factor = {};
  bool is_possible = true;
  for (int column = 0; column < Size; ++column) {
    for (int row = column; row < Size; ++row) {
      Real rest = matrix[row][column] * (row == column ? 1 + jitter : 1);
      for (int k = 0; k < column; ++k) {
        rest -= factor(row, k) * factor(column, k);
      }
      if (row == column) {
        is_possible &= rest >= -1000 * rounding * matrix[row][row];
        factor(row, row) = rest > rounding * matrix[row][row] ? sqrt(rest) : sqrt(vanished(rest));
      } else if (factor(column, column) > 0) {
        factor(row, column) = rest / factor(column, column);
      } else {
        is_possible &= rest * rest <= rounding * matrix[row][row] * matrix[column][column];
      }
    }
  }
  return is_possible;
}

// The least share by which the variances must be raised for the matrix to factor, by bisection.
// With its sign turned, it is the least eigenvalue of the correlations.
template <class Real, int Size>
double least_jitter(const Real (&matrix)[Size][Size], Cholesky<Real, Size>& scratch) {
  double fails = 0;
  double works = Size;
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (fails + works) / 2;
    (factorise(matrix, middle, scratch) ? works : fails) = middle;
  }
  return works;
}

// Factors a matrix that rounding has left slightly indefinite, by shrinking its correlations until
// it no longer is. Rounding n variables' correlations to four decimals moves an eigenvalue by at
// most 0.00005 (n - 1); a matrix that is further off is refused.
template <class Real, int Size>
void factorise_rounded(const Real (&matrix)[Size][Size], Cholesky<Real, Size>& factor) {
  int variables = 0;
  for (int i = 0; i < Size; ++i) {
    variables += matrix[i][i] != 0 ? 1 : 0;
  }
  const double least = least_jitter(matrix, factor);
  const double jitter = least + 1e-8;
  const bool is_rounding = least <= 5e-5 * (variables - 1) && factorise(matrix, jitter, factor);
  static thread_local char message[200];
  std::snprintf(message, sizeof message,
                "the correlation matrix is not positive semi-definite: its least eigenvalue is "
                "%.3g, so no variables can have all of these correlations at once",
                least < Size ? -least : -infinity);
  require(is_rounding, message);
  warn_if(least > 1e-6,
          "the correlation matrix has an eigenvalue just below 0, as rounding leaves it; its "
          "correlations were shrunk by the least share that mends that");
  for (int row = 0; row < Size; ++row) {
    factor.scale_row(row, 1 / sqrt(1 + jitter));
  }
}

}  // namespace detail

// For prepare: the L with L L^T = matrix, a correlation or covariance matrix. A singular one is
// fine, such as a correlation of 1; one that is not positive semi-definite, beyond the
// rounding of its digits, is refused. Where
// rounding swamps the smallest eigenvalues, as with a Gaussian kernel, the variances are raised by
// 1e-11 of themselves.
template <class Real, int Size>
Cholesky<Real, Size> cholesky(const Real (&matrix)[Size][Size]) {
  for (int column = 0; column < Size; ++column) {
    for (int row = column; row < Size; ++row) {
      const Real asymmetry = matrix[row][column] - matrix[column][row];
      require(asymmetry * asymmetry <= 1e-20 * abs(matrix[row][row] * matrix[column][column]),
              "the correlation or covariance matrix is not symmetric");
    }
  }
  Cholesky<Real, Size> factor{};
  if (!detail::factorise(matrix, 0, factor) && !detail::factorise(matrix, 1e-11, factor)) {
    detail::factorise_rounded(matrix, factor);
  }
  return factor;
}

// A matrix of floats is factored in doubles. Its two halves may have been rounded differently.
template <class Real, int Size>
  requires detail::is_single<detail::Unfused<Real>>
Cholesky<Real, Size> cholesky(const Real (&matrix)[Size][Size]) {
  double wide[Size][Size];
  for (int row = 0; row < Size; ++row) {
    for (int column = 0; column < Size; ++column) {
      const Real entry = matrix[row][column];
      const bool is_mirrored =
          row < column && abs(entry - matrix[column][row]) <= 1e-6 * abs(entry);
      wide[row][column] = static_cast<double>(is_mirrored ? matrix[column][row] : entry);
    }
  }
  const Cholesky<double, Size> exact = cholesky(wide);
  Cholesky<Real, Size> factor{};
  for (int i = 0; i < Size * (Size + 1) / 2; ++i) {
    factor.entries[i] = exact.entries[i];
  }
  return factor;
}

}  // namespace mp
