// Heston's stochastic variance,
//   dS = (rate - dividend_yield) S dt + sqrt(v) S dW,   dv = kappa (theta - v) dt + xi sqrt(v) dZ,
// in two schemes. Each is made in prepare, from the parameters and dt, and steps log(S / spot) and
// v.
#pragma once

#include <manypaths/dynamics/asset.hpp>

#define MP_HESTON_PARAMETERS                                                    \
  (v0, 0.04, mp::non_negative, "variance at time 0"),                           \
      (kappa, 1.5, mp::non_negative, "speed of the variance's mean reversion"), \
      (theta, 0.04, mp::non_negative, "long-run variance"),                     \
      (xi, 0.3, mp::non_negative, "volatility of the variance"),                \
      (rho, -0.7, mp::between(-1, 1), "correlation of the price and the variance")

namespace mp::dynamics {

// The quadratic-exponential scheme with martingale correction of Andersen (2008), whose symbols
// these are. It is accurate on long steps, but one of its branches takes a uniform draw.
template <class Real>
class HestonQe {
 public:
  static constexpr Noise noise{.brownian = 2, .uniforms = 1};

  // The scheme recovers the variance's noise as a difference divided by xi, which rounding swamps
  // as xi vanishes. Such a xi is raised to one that is safe, and that still has no visible effect.
  static bool raises(Real xi, double dt) { return xi < safe_xi(dt) / 100; }

  // The scheme divides by kappa and by the variance's mean, so a tiny value stands in for 0.
  HestonQe(auto p, double dt) {
    p.xi = raises(p.xi, dt) ? safe_xi(dt) : p.xi;
    p.kappa = p.kappa == 0 ? 1e-40 : p.kappa;
    p.theta = p.theta == 0 ? 1e-40 : p.theta;
    mp::warn_if(
        mp::max(p.kappa, p.xi) * dt > 0.5,
        "the steps are too long for this kappa or xi, which biases the prices; take enough that "
        "kappa * dt and xi * dt are below 0.5");
    const Real reverted = -mp::expm1(-p.kappa * dt);
    const Real spread = p.xi * p.xi * reverted / p.kappa;
    drift_ = (p.rate - p.dividend_yield) * dt;
    mean_base_ = p.theta * reverted;
    mean_slope_ = 1 - reverted;
    spread_base_ = 0.5 * p.theta * spread * reverted;
    spread_slope_ = spread * (1 - reverted);
    k2_ = 0.5 * dt * (p.kappa * p.rho / p.xi - 0.5) + p.rho / p.xi;
    k3_ = 0.5 * dt * (1 - p.rho * p.rho);
  }

  MP_FN void step(Real& log_return, Real& variance, auto& in) const {
    const Real m = mean_base_ + mean_slope_ * variance;
    const Real two_over_psi = 2 * m * m / (spread_base_ + spread_slope_ * variance);
    const Real tilt = k2_ + 0.5 * k3_;
    Real next;
    Real log_mean;  // log E[exp(tilt * next)], which keeps the discounted price a martingale
    if (two_over_psi >= 2 / 1.5) {
      const Real b_squared = two_over_psi - 1 + mp::sqrt(two_over_psi * (two_over_psi - 1));
      const Real a = m / (1 + b_squared);
      const Real shifted = mp::sqrt(b_squared) + in.normal(1);
      const Real room = 1 - 2 * tilt * a;
      next = a * shifted * shifted;
      log_mean = tilt * b_squared * a / room - 0.5 * mp::log(room);
    } else {
      const Real not_zero = 2 * two_over_psi / (2 + two_over_psi);
      const Real beta = not_zero / m;
      next = mp::max(mp::log(not_zero / (1 - in.uniform(0))), 0) / beta;
      log_mean = beta > tilt ? mp::log(1 + not_zero * tilt / (beta - tilt)) : mp::infinity;
    }
    log_return += drift_ - log_mean - 0.5 * k3_ * variance + k2_ * next +
                  mp::sqrt(k3_ * (variance + next)) * in.normal(0);
    variance = next;
  }

 private:
  static Real safe_xi(double dt) { return mp::min(1e-10 / dt, 1e-4); }

  Real drift_;
  // These four give the next variance's moments from the present one.
  Real mean_base_;
  Real mean_slope_;
  Real spread_base_;
  Real spread_slope_;
  Real k2_;
  Real k3_;
};

// Euler steps with full truncation (Lord, Koekkoek and van Dijk, 2010). Normals alone drive them,
// so Sobol, the halving of steps and pathwise derivatives reach all of their noise. The stepped
// variance may be negative, and then counts as 0.
template <class Real>
class HestonEuler {
 public:
  static constexpr Noise noise{.brownian = 2};

  HestonEuler(const auto& p, double /*dt*/)
      : carry_(p.rate - p.dividend_yield),
        kappa_(p.kappa),
        theta_(p.theta),
        along_(p.xi * p.rho),
        across_(p.xi * mp::sqrt(1 - p.rho * p.rho)) {}

  MP_FN void step(Real& log_return, Real& variance, auto& in) const {
    const Real v = mp::max(variance, 0);
    const Real volatility = mp::sqrt(v);
    log_return += (carry_ - 0.5 * v) * in.dt() + volatility * in.dw(0);
    variance +=
        kappa_ * (theta_ - v) * in.dt() + volatility * (along_ * in.dw(0) + across_ * in.dw(1));
  }

 private:
  Real carry_;
  Real kappa_;
  Real theta_;
  // The variance's noise is split into a part along the price's, and one across it.
  Real along_;
  Real across_;
};

}  // namespace mp::dynamics
