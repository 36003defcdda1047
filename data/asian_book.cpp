// A book of Asian calls on one asset. Each path's average is simulated once, and prices every
// trade.
#include <manypaths/model.hpp>

template <class Real>
struct AsianBook {
  MP_AXES((trades, 1, 1000));
  MP_PARAMETERS((strike[trades], 100, mp::positive, "of each call"),
                (quantity[trades], 1, mp::any, "negative if sold"),
                (spot, 100, mp::positive, "today's price"),
                (rate, 0.05, mp::any, "continuously compounded"),
                (volatility, 0.2, mp::positive, "of the log price"));
  MP_STATE(log_return, sum, fixings);
  MP_OUTPUTS(pv[trades]);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  // The end of each step is a fixing.
  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.log_return +=
        (p.rate - 0.5 * p.volatility * p.volatility) * in.dt() + p.volatility * in.dw(0);
    s.sum += p.spot * mp::exp(s.log_return);
    s.fixings += 1;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real average = s.sum / mp::max(s.fixings, 1);
    const Real discount = mp::exp(-p.rate * at.time());
    Outputs out{};
    for (int i = 0; i < p.n_trades; ++i) {
      out.pv[i] = p.quantity[i] * discount * mp::max(average - p.strike[i], 0);
    }
    return out;
  }
};

MP_EXPORT(AsianBook, "asian_book");
