// Explicit methods for y' = f(t, y). `rates(time, y, dy)` sets dy to f.
#pragma once

#include <manypaths/solvers/solver.hpp>

namespace mp {
namespace detail {

// first * row[i] + second * next_row[i] + ..., for the rows of `stages` in their order.
template <class Real, int Size, class... Weights>
MP_FN Real weighted(const Real (*stages)[Size], int i, double first, Weights... later) {
  Real sum = first * stages[0][i];
  int row = 0;
  ((++row, sum = later == 0 ? sum : Real(fma(Real(later), stages[row][i], sum))), ...);
  return sum;
}

}  // namespace detail

namespace qualified {

// One step of the classical method of order 4, over the whole time step.
template <class Real, int Size>
MP_FN void rk4(Real (&y)[Size], const auto& in, const auto& rates) {
  const Real h = in.dt();
  const Real middle = in.time() + in.dt() / 2;
  Real k[4][Size];
  Real at[Size];
  const auto stage = [&](int number, Real time, Real length) {
    detail::for_each_element<Size>([&](int i) { at[i] = fma(length, k[number - 1][i], y[i]); });
    detail::evaluate(rates, time, at, k[number]);
  };
  detail::evaluate(rates, Real(in.time()), y, k[0]);
  stage(1, middle, h / 2);
  stage(2, middle, h / 2);
  stage(3, in.end_time(), h);
  const Real sixth = h / 6;
  detail::for_each_element<Size>(
      [&](int i) { y[i] = fma(sixth, Real((k[0][i] + k[3][i]) + 2 * (k[1][i] + k[2][i])), y[i]); });
}

// One attempt at a substep of the method of Dormand and Prince (1980), of order 5 with an estimate
// of order 4. The step returns its result.
template <class Real, int Size>
[[nodiscard]] MP_FN Status dopri5(Real (&y)[Size], Solver<Real>& solver, auto& in,
                                  const auto& rates, const Tolerances& tolerances = {}) {
  const auto method = [&](Real time, Real h, Real(&next)[Size], Real(&error)[Size]) {
    Real k[7][Size];
    const auto stage = [&](double node, auto... weights) {
      detail::for_each_element<Size>(
          [&](int i) { next[i] = fma(h, detail::weighted(k, i, weights...), y[i]); });
      detail::evaluate(rates, Real(time + node * h), next, k[sizeof...(weights)]);
    };
    detail::evaluate(rates, time, y, k[0]);
    stage(1.0 / 5, 1.0 / 5);
    stage(3.0 / 10, 3.0 / 40, 9.0 / 40);
    stage(4.0 / 5, 44.0 / 45, -56.0 / 15, 32.0 / 9);
    stage(8.0 / 9, 19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729);
    stage(1.0, 9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656);
    stage(1.0, 35.0 / 384, 0.0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84);
    detail::for_each_element<Size>([&](int i) {
      error[i] = h * detail::weighted(k, i, 71.0 / 57600, 0.0, -71.0 / 16695, 71.0 / 1920,
                                      -17253.0 / 339200, 22.0 / 525, -1.0 / 40);
    });
  };
  return solver.template mp_attempt<5>(y, in, tolerances, method);
}

}  // namespace qualified
}  // namespace mp
