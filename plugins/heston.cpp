// European options under Heston's stochastic variance,
//   dS = (rate - dividend_yield) S dt + sqrt(v) S dW,   dv = kappa (theta - v) dt + xi sqrt(v) dZ,
// by the quadratic-exponential scheme with martingale correction of Andersen (2008), whose symbols
// these are.
#include <manypaths/model.hpp>

template <class Real>
struct Heston {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield"),
                (strike, 100, mp::any, "strike of the call and the put"),
                (v0, 0.04, mp::non_negative, "variance at time 0"),
                (kappa, 1.5, mp::non_negative, "speed of the variance's mean reversion"),
                (theta, 0.04, mp::non_negative, "long-run variance"),
                (xi, 0.3, mp::non_negative, "volatility of the variance"),
                (rho, -0.7, mp::between(-1, 1), "correlation of the price and the variance"));
  MP_STATE(log_return, variance);
  MP_OUTPUTS(price, variance, call, put);
  static constexpr mp::Noise noise{.brownian = 2, .uniforms = 1};

  struct Constants {
    Real spot, rate, strike, v0, drift;
    Real mean_base, mean_slope, spread_base, spread_slope;  // the next variance's moments, from v
    Real k2, k3;
  };

  // The scheme divides by kappa and by the variance's mean, so a tiny value stands in for 0. It
  // also recovers the variance's noise as a difference divided by xi, which rounding swamps as xi
  // vanishes. Such a xi is raised to one that is safe, and that still has no visible effect.
  static Parameters away_from_limits(Parameters p, double dt) {
    const Real safe_xi = mp::min(1e-10 / dt, 1e-4);
    const bool xi_vanishes = p.xi < safe_xi / 100;
    mp::matches_source("bc9347444f3efffed9280383a734ea88d0e8415cb9f8351ac006a05aebcf4dfb",
                       !xi_vanishes);
    p.xi = xi_vanishes ? safe_xi : p.xi;
    p.kappa = p.kappa == 0 ? 1e-40 : p.kappa;
    p.theta = p.theta == 0 ? 1e-40 : p.theta;
    return p;
  }

  static Constants prepare(const Parameters& given, double dt) {
    const Parameters p = away_from_limits(given, dt);
    mp::warn_if(
        mp::max(p.kappa, p.xi) * dt > 0.5,
        "the steps are too long for this kappa or xi, which biases the prices; take enough that "
        "kappa * dt and xi * dt are below 0.5");
    const Real reverted = -mp::expm1(-p.kappa * dt);
    const Real spread = p.xi * p.xi * reverted / p.kappa;
    return {.spot = p.spot,
            .rate = p.rate,
            .strike = p.strike,
            .v0 = p.v0,
            .drift = (p.rate - p.dividend_yield) * dt,
            .mean_base = p.theta * reverted,
            .mean_slope = 1 - reverted,
            .spread_base = 0.5 * p.theta * spread * reverted,
            .spread_slope = spread * (1 - reverted),
            .k2 = 0.5 * dt * (p.kappa * p.rho / p.xi - 0.5) + p.rho / p.xi,
            .k3 = 0.5 * dt * (1 - p.rho * p.rho)};
  }

  MP_FN static State init(const Constants& c, auto&) { return {0, c.v0}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Real m = c.mean_base + c.mean_slope * s.variance;
    const Real two_over_psi = 2 * m * m / (c.spread_base + c.spread_slope * s.variance);
    const Real tilt = c.k2 + 0.5 * c.k3;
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
    s.log_return += c.drift - log_mean - 0.5 * c.k3 * s.variance + c.k2 * next +
                    mp::sqrt(c.k3 * (s.variance + next)) * in.normal(0);
    s.variance = next;
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    const Real price = c.spot * mp::exp(s.log_return);
    const Real discount = mp::exp(-c.rate * at.time());
    return {price, s.variance, discount * mp::max(price - c.strike, 0),
            discount * mp::max(c.strike - price, 0)};
  }
};

MP_EXPORT(Heston, "heston",
          "European options under Heston's stochastic variance, by the QE scheme");
