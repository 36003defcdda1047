// Three unrelated processes whose derivatives are known: Black and Scholes's price by exact steps,
// Heston's and an Ornstein-Uhlenbeck process by Euler steps.
#include <manypaths/dynamics/heston.hpp>

template <class Real>
struct Greeks {
  MP_PARAMETERS(MP_ASSET_PARAMETERS, (strike, 100, mp::any, "of every option"),
                (volatility, 0.2, mp::positive, "of the first price"),
                (half_width, 0, mp::non_negative, "of the digital's ramp"),
                (barrier, 85, mp::positive, "at which the call is knocked out"),
                MP_HESTON_PARAMETERS, (speed, 2, mp::any, "of the mean reversion of x"),
                (target, 1, mp::any, "its mean"), (sigma, 0.5, mp::any, "its noise"),
                (x0, 0, mp::any, "its start"));
  MP_STATE(price, survival, log_return, variance, x);
  MP_OUTPUTS(call, digital, down_out, heston_call, x_squared);
  static constexpr mp::Noise noise{.brownian = 2};

  struct Constants {
    Parameters p;
    mp::dynamics::HestonEuler<Real> heston;
  };

  static Constants prepare(const Parameters& p, double dt) { return {p, {p, dt}}; }

  MP_FN static State init(const Constants& c, auto&) { return {c.p.spot, 1, 0, c.p.v0, c.p.x0}; }

  // The survival is that of a Brownian bridge, so the barrier is watched continuously.
  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Parameters& p = c.p;
    const Real variance = p.volatility * p.volatility * in.dt();
    const Real before = mp::max(mp::log(s.price / p.barrier), 0);
    s.price *= mp::exp(p.rate * in.dt() - variance / 2 + p.volatility * in.dw(0));
    const Real after = mp::max(mp::log(s.price / p.barrier), 0);
    s.survival *= -mp::expm1(-2 * before * after / variance);
    c.heston.step(s.log_return, s.variance, in);
    s.x += p.speed * (p.target - s.x) * in.dt() + p.sigma * in.dw(1);
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    const Parameters& p = c.p;
    const Real discount = mp::exp(-p.rate * at.time());
    const Real call = discount * mp::max(s.price - p.strike, 0);
    return {call, discount * mp::smooth_step(s.price - p.strike, p.half_width), call * s.survival,
            discount * mp::max(p.spot * mp::exp(s.log_return) - p.strike, 0), s.x * s.x};
  }
};

MP_EXPORT(Greeks, "greeks");
