// A put on the lowest, or a call on the highest, of up to five independent lognormal assets. It can
// be exercised at the end of every step, and the steps are exact.
#include <manypaths/model.hpp>

template <class Real, int Most>
struct AmericanOn {
  MP_AXES((assets, 1, Most));
  MP_PARAMETERS((spots[assets], mp::OneElement{100}, mp::positive, "prices at time 0"),
                (volatility, 0.2, mp::non_negative, "annual volatility of each asset"),
                (rate, 0.05, mp::any, "continuous interest rate"),
                (dividend_yield, 0, mp::any, "continuous dividend yield of each asset"),
                (strike, 100, mp::positive, "strike of the option"),
                (is_call, 0, mp::flag,
                 "0 for a put on the lowest price, 1 for a call on the highest"));
  MP_STATE(price[assets]);
  MP_OUTPUTS(price[assets], european);
  MP_BASIS(f[Most == 1 ? 6 : 22]);
  static constexpr mp::Noise noise{.brownian = assets};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::year;
  static constexpr int default_steps = 50;
  using Narrow = AmericanOn<Real, 1>;  // one asset need not pay for five

  struct Constants {
    Real spots[assets];
    Real scale[assets];   // turns a price into its gain over the strike, as a share of that
    Real offset[assets];  // -1 for an asset that is not in use, which ranks it last
    Real drift, diffusion, rate, strike;
  };

  static Constants prepare(const Parameters& p, double dt) {
    const Real drift = p.rate - p.dividend_yield - 0.5 * p.volatility * p.volatility;
    const Real sign = 2 * p.is_call - 1;
    Constants c{{}, {}, {}, drift * dt, p.volatility * mp::sqrt(dt), p.rate, p.strike};
    for (int i = 0; i < assets; ++i) {
      const bool is_used = i < p.n_assets;
      c.spots[i] = p.spots[i];
      c.scale[i] = is_used ? sign / p.strike : Real{0};
      c.offset[i] = is_used ? -sign : Real{-1};
    }
    return c;
  }

  MP_FN static State init(const Constants& c, auto&) {
    State s{};
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      s.price[i] = c.spots[i];
    }
    return s;
  }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      s.price[i] *= mp::exp(c.drift + c.diffusion * in.normal(i));
    }
  }

  // What each asset would pay, as a share of the strike, from the best to the worst.
  struct Gains {
    Real of[5] = {-1, -1, -1, -1, -1};
  };

  MP_FN static Gains ranked_gains(const State& s, const Constants& c) {
    Gains gains;
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      Real next = c.scale[i] * s.price[i] + c.offset[i];
      MP_UNROLL
      for (int rank = 0; rank <= i; ++rank) {
        const Real lower = mp::min(gains.of[rank], next);
        gains.of[rank] = mp::max(gains.of[rank], next);
        next = lower;
      }
    }
    return gains;
  }

  MP_FN static Real exercise_value(const State& s, const Constants& c, auto& at) {
    return mp::exp(-c.rate * at.time()) * c.strike * mp::max(ranked_gains(s, c).of[0], 0);
  }

  // Polynomials in the best gain and in its lead over the others. Waiting is worth most when the
  // runner-up is close, and the bounded `near` follows that better than powers of the lead do.
  MP_FN static Basis basis(const State& s, const Constants& c, auto&) {
    Gains gains = ranked_gains(s, c);
    const Real x = gains.of[0];
    const Real u = 1 / (1 + 4 * x);
    if constexpr (Most == 1) {
      return {{1, x, u, u * u, u * u * u, u * u * u * u}};
    } else {
      const auto near = [&](int rank) {
        const Real ratio = (1 + gains.of[rank]) / (1 + x);
        return ratio * ratio;
      };
      const Real a = near(1), b = near(2), d = near(3), e = near(4), y = 1 + x;
      return {{1,
               x,
               u,
               u * u,
               u * u * u,
               y * a,
               y * a * a,
               y * a * a * a,
               y * a * a * a * a,
               a * u,
               a * a * u,
               a * u * u,
               y * b,
               y * b * b,
               y * a * b,
               y * a * b * b,
               b * u,
               y * d,
               y * d * d,
               y * a * d,
               y * e,
               y * e * e}};
    }
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    Outputs out{.price = {}, .european = exercise_value(s, c, at)};
    MP_UNROLL
    for (int i = 0; i < assets; ++i) {
      out.price[i] = s.price[i];
    }
    return out;
  }
};

template <class Real>
using American = AmericanOn<Real, 5>;

MP_EXPORT(American, "american",
          "A put or a call with early exercise, on up to five lognormal assets");
