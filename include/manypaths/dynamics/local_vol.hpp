// A price whose volatility depends on time and on the price itself, by Euler steps in log space.
#pragma once

#include <manypaths/dynamics/asset.hpp>

namespace mp::dynamics {

// The price after a step of dt. `carry` is the interest rate less the dividend yield, and `dw` the
// step's Brownian increment.
template <class Real>
MP_FN Real lognormal_step(Real price, Real carry, Real volatility, auto dt, auto dw) {
  return price * mp::exp((carry - 0.5 * volatility * volatility) * dt + volatility * dw);
}

// The same with MP_ASSET_PARAMETERS, the first Brownian factor, and a table over time and price.
template <class Real>
MP_FN Real local_vol_step(Real price, const auto& p, auto volatility, auto& in) {
  return lognormal_step<Real>(price, p.rate - p.dividend_yield,
                              in.table(volatility, in.time(), price), in.dt(), in.dw(0));
}

}  // namespace mp::dynamics
