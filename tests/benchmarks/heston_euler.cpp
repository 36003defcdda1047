// Heston's model by full-truncation Euler steps, as a user would write it.
#include <manypaths/model.hpp>

template <class Real>
struct HestonEuler {
  MP_PARAMETERS((v0, 0.04, mp::non_negative, "variance at time 0"),
                (kappa, 1.5, mp::positive, "speed of its mean reversion"),
                (theta, 0.04, mp::positive, "long-run variance"),
                (xi, 0.3, mp::positive, "volatility of the variance"),
                (rho, -0.7, mp::between(-1, 1), "correlation of the price and the variance"));
  MP_STATE(log_return, variance);
  MP_OUTPUTS(call);
  static constexpr mp::Noise noise{.brownian = 2};

  struct Constants {
    Real v0, decay, pull, push, shared, own;
  };

  static Constants prepare(const Parameters& p, double dt) {
    return {p.v0,          -0.5 * dt,
            -p.kappa * dt, p.kappa * p.theta * dt,
            p.xi * p.rho,  p.xi * mp::sqrt(1 - p.rho * p.rho)};
  }

  MP_FN static State init(const Constants& c, auto&) { return {0, c.v0}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Real v = mp::max(s.variance, 0);
    const Real sd = mp::sqrt(v * in.dt());
    const Real shock = mp::fma(c.shared, in.normal(0), c.own * in.normal(1));
    s.log_return = mp::fma(sd, in.normal(0), mp::fma(c.decay, v, s.log_return));
    s.variance = mp::fma(sd, shock, mp::fma(c.pull, v, s.variance + c.push));
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto&) {
    return {mp::max(100 * mp::exp(s.log_return) - 100, 0)};
  }
};

MP_EXPORT(HestonEuler, "heston_euler");
