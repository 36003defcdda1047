// A method for stiff systems y' = f(t, y), which solves linear equations with the Jacobian of f.
#pragma once

#include <manypaths/solvers/runge_kutta.hpp>

namespace mp {
namespace detail {

// The matrix I - scale * df/dy, factorised, and df/dt.
//
// It does not pivot, so that all paths take the same operations. A bad pivot shows as a large
// error, and a shorter substep brings the matrix closer to I.
template <class Real, int Size>
class IterationMatrix {
 public:
  MP_FN IterationMatrix(const auto& rates, Real time, const Real (&y)[Size], Real scale) {
    // The last direction is time.
    for_each_element<Size + 1, max_unrolled + 1>([&](int direction) {
      Dual at[Size];
      Dual slopes[Size];
      for_each([&](int i) { at[i] = {in_double(y[i]), i == direction ? 1.0 : 0.0}; });
      evaluate(rates, Dual(in_double(time), direction == Size ? 1.0 : 0.0), at, slopes);
      for_each([&](int i) {
        // An infinite slope, as of a square root at 0, lasts only for an instant, so it counts as
        // 0.
        const Real slope = pick(is_finite(slopes[i].slope), slopes[i].slope, 0.0);
        const Real entry = fma(Real(-scale), slope, Real(i == direction ? 1 : 0));
        entries_[i][direction] = pick(direction == Size, slope, entry);
      });
    });
    factorise();
  }

  [[nodiscard]] MP_FN Real time_slope(int i) const { return entries_[i][Size]; }

  MP_FN void solve(Real (&x)[Size]) const {
    for_each([&](int row) {
      for_each([&](int i) { x[i] = fma(Real(-entries_[i][row]), x[row], x[i]); }, row + 1);
    });
    for_each([&](int from_last) {
      const int row = Size - 1 - from_last;
      Real rest = x[row];
      for_each([&](int i) { rest = fma(Real(-entries_[row][i]), x[i], rest); }, row + 1);
      x[row] = rest * entries_[row][row];
    });
  }

 private:
  static constexpr int max_unrolled = 10;

  MP_FN static void for_each(const auto& visit, int first = 0) {
    for_each_element<Size, max_unrolled>(visit, first);
  }

  // Into L and U, with the inverses of U's diagonal. Large systems are mostly sparse.
  MP_FN void factorise() {
    for_each([&](int pivot) {
      entries_[pivot][pivot] = 1 / entries_[pivot][pivot];
      const auto eliminate = [&](int row) {
        // A constant copy of a Real that is a class would keep g++ from vectorising.
        Real& factor = entries_[row][pivot];
        factor = factor * entries_[pivot][pivot];
        if (Size <= max_unrolled || factor != 0) {
          for_each(
              [&](int i) {
                entries_[row][i] = fma(Real(-factor), entries_[pivot][i], entries_[row][i]);
              },
              pivot + 1);
        }
      };
      for_each(eliminate, pivot + 1);
    });
  }

  Real entries_[Size][Size + 1];
};

}  // namespace detail

namespace qualified {

inline constexpr int max_stiff_equations = 128;

// One attempt at a substep of RODAS (Hairer and Wanner, Solving Ordinary Differential Equations II,
// IV.7), which is L-stable and of order 4, with an estimate of order 3. `rates` is also called on
// dual numbers. The step returns the result.
template <class Real, int Size>
[[nodiscard]] MP_FN Status rosenbrock(Real (&y)[Size], Solver<Real>& solver, auto& in,
                                      const auto& rates, const Tolerances& tolerances = {}) {
  static_assert(Size <= max_stiff_equations, "mp::rosenbrock takes at most 128 equations");
  const auto method = [&](Real time, Real h, Real(&next)[Size], Real(&error)[Size]) {
    constexpr double gamma = 0.25;
    const detail::IterationMatrix<Real, Size> matrix(rates, time, y, gamma * h);
    Real k[6][Size];
    // This moves the point at which the next stage takes the rates.
    const auto move = [&](auto... weights) {
      detail::for_each_element<Size>(
          [&](int i) { next[i] = y[i] + detail::weighted(k, i, weights...); });
    };
    const auto add_stage = [&](int number) {
      detail::for_each_element<Size>([&](int i) { next[i] += k[number][i]; });
    };
    const auto stage = [&](double node, double time_weight, auto... weights) {
      Real(&own)[Size] = k[sizeof...(weights)];
      detail::evaluate(rates, Real(time + node * h), next, own);
      detail::for_each_element<Size>([&](int i) {
        own[i] =
            h * (time_weight == 0 ? own[i]
                                  : Real(fma(Real(time_weight * h), matrix.time_slope(i), own[i])));
        if constexpr (sizeof...(weights) > 0) {
          own[i] += detail::weighted(k, i, weights...);
        }
        own[i] *= gamma;
      });
      matrix.solve(own);
    };
    detail::for_each_element<Size>([&](int i) { next[i] = y[i]; });
    stage(0, 0.25);
    move(1.544);
    stage(0.386, -0.1043, -5.6688);
    move(0.9466785280815826, 0.2557011698983284);
    stage(0.21, 0.1035, -2.430093356833875, -0.2063599157091915);
    move(3.314825187068521, 2.896124015972201, 0.9986419139977817);
    stage(0.63, -0.0362, -0.1073529058151375, -9.594562251023355, -20.47028614809616);
    move(1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895);
    stage(1, 0, 7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616);
    add_stage(4);
    stage(1, 0, 8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
          -6.058818238834054);
    add_stage(5);
    detail::for_each_element<Size>([&](int i) { error[i] = k[5][i]; });
  };
  return solver.template mp_attempt<4>(y, in, tolerances, method);
}

}  // namespace qualified
}  // namespace mp
