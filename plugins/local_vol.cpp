// European options under a volatility that depends on time and price, by Euler steps in log space.
#include <manypaths/model.hpp>

template <class Real>
struct LocalVol {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield"),
                (strike, 100, mp::any, "strike of the call and the put"));
  MP_TABLES((volatility, "time, price", 0.2, "annual volatility"));
  MP_STATE(price);
  MP_OUTPUTS(price, call, put);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters& p, auto&) { return {p.spot}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real sigma = in.table(volatility, in.time(), s.price);
    s.price *=
        mp::exp((p.rate - p.dividend_yield - 0.5 * sigma * sigma) * in.dt() + sigma * in.dw(0));
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real discount = mp::exp(-p.rate * at.time());
    return {s.price, discount * mp::max(s.price - p.strike, 0),
            discount * mp::max(p.strike - s.price, 0)};
  }
};

MP_EXPORT(LocalVol, "local_vol", "European options under a local-volatility surface");
