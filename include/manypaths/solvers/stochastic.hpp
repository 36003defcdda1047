// One time step of dy[i] = f[i](t, y) dt + g[i](t, y) dW[i], where W[i] is the step's Brownian
// motion number i. `drift(time, y, f)` and `diffusion(time, y, g)` set f and g.
#pragma once

#include <manypaths/solvers/solver.hpp>

namespace mp {
namespace detail {

// f dt + g dW, with f and g taken at this time and point. It leaves g in `spread`.
template <class Real, int Size>
MP_FN void euler_change(Real time, const Real (&y)[Size], auto& in, const auto& drift,
                        const auto& diffusion, Real (&change)[Size], Real (&spread)[Size]) {
  evaluate(drift, time, y, change);
  evaluate(diffusion, time, y, spread);
  for_each_element<Size>(
      [&](int i) { change[i] = fma(spread[i], Real(in.dw(i)), Real(change[i] * in.dt())); });
}

}  // namespace detail

namespace qualified {

// The Euler-Maruyama method, for Ito's calculus.
template <class Real, int Size>
MP_FN void euler(Real (&y)[Size], auto& in, const auto& drift, const auto& diffusion) {
  Real change[Size];
  Real spread[Size];
  detail::euler_change(Real(in.time()), y, in, drift, diffusion, change, spread);
  detail::for_each_element<Size>([&](int i) { y[i] += change[i]; });
}

// Milstein's method, for Ito's calculus, which adds g[i] dg[i]/dy[i] (dW[i]^2 - dt) / 2. The
// derivative comes from a small difference, so that it works on every kind of Real.
template <class Real, int Size>
MP_FN void milstein(Real (&y)[Size], auto& in, const auto& drift, const auto& diffusion) {
  constexpr double nudge = detail::is_single<detail::ScalarFor<Real>> ? 0x1p-8 : 0x1p-22;
  const Real time = in.time();
  Real change[Size];
  Real spread[Size];
  detail::euler_change(time, y, in, drift, diffusion, change, spread);
  detail::for_each_element<Size>([&](int i) {
    Real nudged[Size];
    Real beside[Size];
    detail::for_each_element<Size>([&](int k) { nudged[k] = y[k]; });
    nudged[i] += spread[i] * (nudge * in.sqrt_dt());
    detail::evaluate(diffusion, time, nudged, beside);
    const auto z = in.normal(i);
    change[i] += (beside[i] - spread[i]) * ((z * z - 1) * (0.5 / nudge * in.sqrt_dt()));
  });
  detail::for_each_element<Size>([&](int i) { y[i] += change[i]; });
}

// Heun's method, for Stratonovich's calculus: the mean of Euler's changes at both ends.
template <class Real, int Size>
MP_FN void heun(Real (&y)[Size], auto& in, const auto& drift, const auto& diffusion) {
  Real first[Size];
  Real second[Size];
  Real spread[Size];
  Real guess[Size];
  detail::euler_change(Real(in.time()), y, in, drift, diffusion, first, spread);
  detail::for_each_element<Size>([&](int i) { guess[i] = y[i] + first[i]; });
  detail::euler_change(Real(in.end_time()), guess, in, drift, diffusion, second, spread);
  detail::for_each_element<Size>([&](int i) { y[i] += (first[i] + second[i]) * 0.5; });
}

}  // namespace qualified
}  // namespace mp
