// Giles's (2008) options on Euler steps of a geometric Brownian motion.
#include <manypaths/model.hpp>

template <class Real>
struct EulerOptions {
  MP_PARAMETERS((strike, 100, mp::any, "of the options"),
                (limit, 1e30, mp::any, "a path fails if its price ends above this"));
  MP_STATE(price, integral, lowest, travel);
  MP_OUTPUTS(price, call, asian, lookback, digital, travel);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) { return {100, 0, 100, 0}; }

  // The length of a Brownian path grows without bound as the step shrinks.
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real next = s.price * (1 + 0.05 * in.dt() + 0.2 * in.dw(0));
    s = {next, s.integral + (s.price + next) / 2 * in.dt(), mp::min(s.lowest, next),
         s.travel + mp::abs(in.dw(0))};
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const double discount = mp::exp(-0.05 * at.time());
    return {s.price + 0 * mp::sqrt(p.limit - s.price),    discount * mp::max(s.price - p.strike, 0),
            discount * mp::max(s.integral - p.strike, 0), discount * (s.price - s.lowest),
            s.price > p.strike ? 100 * discount : 0,      s.travel};
  }
};

MP_EXPORT(EulerOptions, "euler_options");
