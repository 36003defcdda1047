// A call on a forward rate in the SABR model, by Euler's scheme. The rate is absorbed at zero.
#include <manypaths/model.hpp>

template <class Real>
struct Sabr {
  MP_PARAMETERS((forward, 0.04, mp::positive, "rate today"),
                (alpha, 0.04, mp::positive, "volatility today"),
                (beta, 0.6, mp::between(0, 1), "elasticity"),
                (nu, 0.4, mp::non_negative, "volatility of the volatility"),
                (rho, -0.3, mp::between(-1, 1), "correlation"),
                (strike, 0.04, mp::positive, "of the call"));
  MP_STATE(rate, volatility);
  MP_OUTPUTS(call);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr double horizon = 2;

  MP_FN static State init(const Parameters& p, auto&) { return {p.forward, p.alpha}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real dz = p.rho * in.dw(0) + mp::sqrt(1 - p.rho * p.rho) * in.dw(1);
    s.rate = mp::max(s.rate + s.volatility * mp::pow(s.rate, p.beta) * in.dw(0), 0);
    s.volatility *= mp::exp(p.nu * dz - 0.5 * p.nu * p.nu * in.dt());
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {mp::max(s.rate - p.strike, 0)};
  }
};

MP_EXPORT(Sabr, "sabr");
