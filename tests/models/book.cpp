// A book of calls on one asset. Its state has room for many more of them than a run may use.
#include <manypaths/model.hpp>

#ifndef MOST_TRADES
#define MOST_TRADES 1000
#endif

template <class Real>
struct Book {
  MP_AXES((trades, 1, MOST_TRADES));
  MP_PARAMETERS((strike[trades], 100, mp::positive, "of each call"),
                (expiry[trades], 1, mp::positive, "of each call"));
  MP_STATE(log_return, payoff[trades]);
  MP_OUTPUTS(payoff[trades], total);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.log_return += -0.02 * in.dt() + 0.2 * in.dw(0);
    const Real price = 100 * mp::exp(s.log_return);
    for (int i = 0; i < p.n_trades; ++i) {
      if (mp::abs(in.time() + in.dt() - p.expiry[i]) < 0.5 * in.dt()) {
        s.payoff[i] = mp::max(price - p.strike[i], 0);
      }
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    Outputs out{};
    for (int i = 0; i < p.n_trades; ++i) {
      out.payoff[i] = s.payoff[i];
      out.total += s.payoff[i];
    }
    return out;
  }
};

MP_EXPORT(Book, "book");
