// A call on the geometric mean of twelve correlated prices, which has a closed form.
#include <manypaths/model.hpp>

template <class Real>
struct GeometricBasket {
  static constexpr int assets = 12;
  MP_PARAMETERS((spots[assets], 100, mp::positive, "prices at time 0"),
                (volatilities[assets], 0.2, mp::non_negative, "annual volatilities"),
                (correlation[assets][assets], 0.3, mp::correlation_matrix, "of the returns"));
  MP_STATE(mean_log);
  MP_OUTPUTS(call);
  static constexpr mp::Noise noise{.brownian = assets};

  struct Constants {
    Real start;
    Real drift;
    Real loadings[assets];
  };

  static Constants prepare(const Parameters& p, double /*dt*/) {
    const mp::Cholesky<Real, assets> factor = mp::cholesky(p.correlation);
    Constants c{};
    for (int i = 0; i < assets; ++i) {
      c.start += mp::log(p.spots[i]) / assets;
      c.drift += (0.05 - p.volatilities[i] * p.volatilities[i] / 2) / assets;
      for (int j = 0; j <= i; ++j) {
        c.loadings[j] += p.volatilities[i] * factor(i, j) / assets;
      }
    }
    return c;
  }

  MP_FN static State init(const Constants& c, auto&) { return {c.start}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    s.mean_log += c.drift * in.dt();
    MP_UNROLL
    for (int j = 0; j < assets; ++j) {
      s.mean_log += c.loadings[j] * in.dw(j);
    }
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto& at) {
    return {mp::exp(-0.05 * at.time()) * mp::max(mp::exp(s.mean_log) - 100, 0)};
  }
};

MP_EXPORT(GeometricBasket, "geometric_basket");
