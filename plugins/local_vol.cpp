// European options under a volatility that depends on time and price, by Euler steps in log space.
#include <manypaths/dynamics/local_vol.hpp>

template <class Real>
struct LocalVol {
  MP_PARAMETERS(MP_ASSET_PARAMETERS, (strike, 100, mp::any, "strike of the call and the put"));
  MP_TABLES((volatility, "time, price", 0.2, "annual volatility", mp::Units("1")));
  MP_STATE(price);
  MP_OUTPUTS(price, call, put);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  MP_FN static State init(const Parameters& p, auto&) { return {p.spot}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.price = mp::dynamics::local_vol_step(s.price, p, volatility, in);
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real discount = mp::exp(-p.rate * at.time());
    return {s.price, discount * mp::max(s.price - p.strike, 0),
            discount * mp::max(p.strike - s.price, 0)};
  }
};

MP_EXPORT(LocalVol, "local_vol", "European options under a local-volatility surface");
