// European options under Heston's stochastic variance, by the quadratic-exponential scheme.
#include <manypaths/dynamics/heston.hpp>

template <class Real>
struct Heston {
  MP_PARAMETERS(MP_ASSET_PARAMETERS, (strike, 100, mp::any, "strike of the call and the put"),
                MP_HESTON_PARAMETERS);
  MP_STATE(log_return, variance);
  MP_OUTPUTS(price, variance, call, put);
  using Dynamics = mp::dynamics::HestonQe<Real>;
  static constexpr mp::Noise noise = Dynamics::noise;
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  struct Constants {
    Real spot, rate, strike, v0;
    Dynamics dynamics;
  };

  static Constants prepare(const Parameters& p, double dt) {
    return {p.spot, p.rate, p.strike, p.v0, {p, dt}};
  }

  MP_FN static State init(const Constants& c, auto&) { return {0, c.v0}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    c.dynamics.step(s.log_return, s.variance, in);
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
