// A note on the worst of three stocks under local volatility. At each fixing it pays a coupon, and
// any that were missed, if the worst stock is above the coupon level. It is redeemed early if that
// stock is above the call level. At the last fixing, a stock below the knock-in level costs the
// holder its whole fall.
#include <manypaths/dynamics/local_vol.hpp>

template <class Real>
struct Autocallable {
  static constexpr int stocks = 3;
  MP_AXES((ex_dates, 1, 40));
  MP_PARAMETERS((spots[stocks], 100, mp::positive, "prices at time 0"),
                (strikes[stocks], 100, mp::positive, "the prices that the levels are shares of"),
                (correlation[stocks][stocks], 0.5, mp::correlation_matrix, "of the returns"),
                (dividends[ex_dates][stocks], 0, mp::non_negative,
                 "cash amounts: a row for each ex-date, or one for all"),
                (notional, 100, mp::positive, "amount redeemed"),
                (coupon, 0.02, mp::non_negative, "share of the notional for each fixing"),
                (coupon_level, 0.7, mp::non_negative, "least performance that pays coupons"),
                (call_level, 1, mp::non_negative, "least performance that redeems the note"),
                (knock_in_level, 0.6, mp::non_negative, "least final performance without a loss"));
  MP_TABLES((zero_rate, "time", 0.03, "continuously compounded zero rate", mp::Units("1")),
            ((volatility, stocks), "time, price", 0.25, "annual local volatility", mp::Units("1")));
  MP_EVENTS((fixing, "observation dates; the last is the maturity", "3M,6M,9M,1Y"),
            (ex_date, "dates on which the stocks drop by their dividends", "none"));
  MP_STATE(price[stocks], interest, paid, coupons_paid, called, knocked_in);
  MP_OUTPUTS(life, called, knocked_in, value);
  static constexpr mp::Noise noise{.brownian = stocks};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;
  static constexpr int default_steps = 52;

  struct Constants : Parameters {
    mp::Cholesky<Real, stocks> mixing;
    int fixings;
  };

  static Constants prepare(const Parameters& p, double /*dt*/, auto& run) {
    mp::require(run.count(fixing) > 0, "the note needs at least one fixing");
    mp::require(run.count(ex_date) <= ex_dates, "there can be at most 40 ex-dates");
    Constants c{p, mp::cholesky(p.correlation), run.count(fixing)};
    for (int date = 0; date < ex_dates; ++date) {
      for (int i = 0; i < stocks; ++i) {
        const Real first = p.dividends[0][i];
        const Real amount = c.dividends[date][i] =
            date < p.n_ex_dates ? p.dividends[date][i] : first;
        mp::require(run.count(ex_date) > 0 || amount == 0,
                    "dividends need their dates, from the event ex_date");
        mp::require(p.n_ex_dates == run.count(ex_date) || amount == first,
                    "dividends needs a row for each ex-date, or one row for all");
      }
    }
    return c;
  }

  MP_FN static State init(const Constants& c, auto&) {
    return {{c.spots[0], c.spots[1], c.spots[2]}, 0, 0, 0, 0, 0};
  }

  // `interest` is the integral of the short rate, which the zero curve gives at each step's end.
  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    const Real end = in.time() + in.dt();
    const Real interest = in.table(zero_rate, end) * end;
    const Real forward_rate = (interest - s.interest) / in.dt();
    s.interest = interest;
    Real shocks[stocks]{};
    c.mixing.add_to(shocks, in);
    MP_UNROLL
    for (int i = 0; i < stocks; ++i) {
      s.price[i] = mp::dynamics::lognormal_step<Real>(
          s.price[i], forward_rate, in.table(volatility, i, in.time(), s.price[i]), in.dt(),
          in.sqrt_dt() * shocks[i]);
      if (in.at(ex_date)) {
        s.price[i] = mp::max(s.price[i] - c.dividends[in.index(ex_date)][i], 0);
      }
    }
    return in.at(fixing) ? settle(s, c, in.index(fixing) + 1) : mp::running;
  }

  // At the fixing of this number, from 1.
  MP_FN static mp::Status settle(State& s, const Constants& c, int number) {
    const Real worst = mp::min(mp::min(s.price[0] / c.strikes[0], s.price[1] / c.strikes[1]),
                               s.price[2] / c.strikes[2]);
    const bool matures = number == c.fixings;
    s.called = !matures && worst >= c.call_level ? 1 : 0;
    s.knocked_in = matures && worst < c.knock_in_level ? 1 : 0;
    const bool ends = matures || s.called == 1;
    const Real coupons = worst >= c.coupon_level ? number - s.coupons_paid : Real{0};
    const Real redeemed = s.knocked_in == 1 ? worst : Real(ends ? 1 : 0);
    s.coupons_paid += coupons;
    s.paid += c.notional * (c.coupon * coupons + redeemed) * mp::exp(-s.interest);
    return ends ? mp::stopped : mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto& at) {
    return {at.time(), s.called, s.knocked_in, s.paid};
  }
};

MP_EXPORT(Autocallable, "autocallable",
          "A worst-of-three autocallable note under local volatility");
