// A put under Heston's variance that can be exercised at an event, and that a barrier can knock
// out. Its basis is in raw prices, and names one function twice.
#include <manypaths/dynamics/heston.hpp>
#include <manypaths/model.hpp>

template <class Real>
struct Bermudan {
  MP_PARAMETERS(MP_ASSET_PARAMETERS, (strike, 100, mp::any, "of the put"),
                (barrier, 0, mp::non_negative, "the put dies at or below this"),
                MP_HESTON_PARAMETERS);
  MP_EVENTS((exercise, "when the put can be exercised"));
  MP_STATE(log_return, variance);
  MP_BASIS(price[5], variance[5], twice);
  using Dynamics = mp::dynamics::HestonQe<Real>;
  static constexpr mp::Noise noise = Dynamics::noise;

  struct Constants {
    Real spot, rate, strike, v0, barrier;
    Dynamics dynamics;
  };

  static Constants prepare(const Parameters& p, double dt) {
    return {p.spot, p.rate, p.strike, p.v0, p.barrier, {p, dt}};
  }

  MP_FN static State init(const Constants& c, auto&) { return {0, c.v0}; }

  MP_FN static Real price(const State& s, const Constants& c) {
    return c.spot * mp::exp(s.log_return);
  }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    c.dynamics.step(s.log_return, s.variance, in);
    return price(s, c) > c.barrier ? mp::running : mp::stopped;
  }

  MP_FN static Real exercise_value(const State& s, const Constants& c, auto& at) {
    return mp::exp(-c.rate * at.time()) * mp::max(c.strike - price(s, c), 0);
  }

  MP_FN static Basis basis(const State& s, const Constants& c, auto&) {
    const Real x = price(s, c);
    const Real v = s.variance;
    return {{1, x, x * x, x * x * x, x * x * x * x},
            {v, v * v, v * x, v * x * x, v * x * x * x},
            2 * x};
  }
};

MP_EXPORT(Bermudan, "bermudan");
