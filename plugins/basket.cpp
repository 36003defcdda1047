// European options on a weighted sum of correlated lognormal assets. Steps in log space are exact,
// so the prices do not depend on their number.
#include <manypaths/model.hpp>

template <class Real>
struct Basket {
  MP_AXES((assets, 2, 12));
  MP_PARAMETERS((spots[assets], 100, mp::positive, "prices at time 0"),
                (volatilities[assets], 0.2, mp::non_negative, "annual volatilities"),
                (dividend_yields[assets], 0, mp::any, "continuous dividend yields"),
                (weights[assets], mp::equal_shares, mp::any, "units of each asset in the basket"),
                (correlation[assets][assets], 0.5, mp::correlation_matrix,
                 "of the returns: one number for every pair, or a matrix"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (strike, 100, mp::any, "strike of the call and the put"));
  MP_STATE(log_return[assets]);
  MP_OUTPUTS(price[assets], call, put);
  static constexpr mp::Noise noise{.brownian = assets};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;

  struct Constants {
    Real drift[assets];
    mp::Cholesky<Real, assets> diffusion;
    Real spots[assets];
    Real weights[assets];
    Real rate;
    Real strike;
  };

  static Constants prepare(const Parameters& p, double dt) {
    Constants c{{}, mp::cholesky(p.correlation), {}, {}, p.rate, p.strike};
    for (int i = 0; i < p.n_assets; ++i) {
      const Real volatility = p.volatilities[i];
      c.drift[i] = (p.rate - p.dividend_yields[i] - 0.5 * volatility * volatility) * dt;
      c.diffusion.scale_row(i, volatility * mp::sqrt(dt));
      c.spots[i] = p.spots[i];
      c.weights[i] = p.weights[i];
    }
    return c;
  }

  MP_FN static State init(const Constants&, auto&) { return {}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      s.log_return[i] += c.drift[i];
    }
    c.diffusion.add_to(s.log_return, in);
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    Outputs out{};
    Real basket = 0;
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      out.price[i] = c.spots[i] * mp::exp(s.log_return[i]);
      basket += c.weights[i] * out.price[i];
    }
    const Real discount = mp::exp(-c.rate * at.time());
    out.call = discount * mp::max(basket - c.strike, 0);
    out.put = discount * mp::max(c.strike - basket, 0);
    return out;
  }
};

MP_EXPORT(Basket, "basket", "Call and put on a basket of up to 12 correlated lognormal assets");
