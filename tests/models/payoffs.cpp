// Two payoffs with kinks, and four with jumps that take many values.
#include <manypaths/model.hpp>

template <class Real>
struct Payoffs {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"), (volatility, 0.2, mp::positive, ""));
  MP_STATE(price, highest, time_in_range);
  MP_OUTPUTS(call, lookback, asset_or_nothing, late, knocked_out, time_in_range);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters& p, auto&) { return {p.spot, p.spot, 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.price *= mp::exp(p.volatility * in.dw(0));
    s.highest = mp::max(s.highest, s.price);
    s.time_in_range += mp::abs(s.price - 100) < 10 ? in.dt() : 0;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto& at) {
    const Real nothing = 0;
    const Real call = mp::max(s.price - 100, 0);
    const Real asset = s.price > 100 ? s.price : nothing;
    return {call,
            s.highest - s.price,
            asset,
            at.time() > 0.9 ? asset : nothing,
            s.highest < 130 ? call : nothing,
            s.time_in_range};
  }
};

MP_EXPORT(Payoffs, "payoffs");
