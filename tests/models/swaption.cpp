// A Bermudan option to pay the fixed rate of a swap with yearly coupons, under Hull and White's
// model. It takes one step a year, and may be exercised after each. The numeraire is the last bond,
// so that y, the short rate's deviation less its drift in that measure, is the only state.
#include <manypaths/model.hpp>

template <class Real>
struct Swaption {
  static constexpr int years = 5;
  MP_PARAMETERS((strike, 0.035, mp::any, "the fixed rate"),
                (a, 0.05, mp::positive, "mean reversion"),
                (sigma, 0.01, mp::positive, "normal volatility"));
  MP_TABLES((zero, "time", 0.035, "continuous zero rate"));
  MP_STATE(y, payment);
  MP_OUTPUTS(european);
  MP_BASIS(f[4]);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr double horizon = years - 1;
  static constexpr int default_steps = years - 1;

  // A bond over the numeraire, times P(0, years), is a martingale: P(0, T) exp(g y - g^2 var(y) /
  // 2).
  struct Prepared {
    Real amount[years + 1], g[years + 1];
    Real spread;
  };
  static Prepared prepare_step(const Parameters& p, auto& at) {
    const auto variance = [&](double t) {
      return p.sigma * p.sigma * mp::expm1(2 * p.a * t) / (2 * p.a);
    };
    const int now = static_cast<int>(at.step()) + 1;
    Prepared w{};
    w.spread = mp::sqrt(variance(now) - variance(now - 1));
    for (int year = now; year <= years; ++year) {
      const Real flow = year == now ? Real(1) : Real(-p.strike - (year == years ? 1 : 0));
      w.g[year] = (mp::exp(-p.a * year) - mp::exp(-p.a * years)) / p.a;
      w.amount[year] =
          flow * mp::exp(-at.table(zero, year) * year - w.g[year] * w.g[year] * variance(now) / 2);
    }
    return w;
  }

  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Prepared& w = in.prepared();
    s.y += w.spread * in.normal(0);
    Real swap = 0;
    for (int year = 1; year <= years; ++year) {
      swap += w.amount[year] * mp::exp(w.g[year] * s.y);
    }
    s.payment = mp::max(swap, 0);
  }
  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.payment}; }
  MP_FN static Real exercise_value(const State& s, const Parameters&, auto&) { return s.payment; }
  MP_FN static Basis basis(const State& s, const Parameters& p, auto&) {
    const Real z = s.y / p.sigma;
    return {{1, z, z * z, z * z * z}};
  }
};

MP_EXPORT(Swaption, "swaption");
