// An Asian call in the variance gamma model, in which Brownian motion runs on a gamma clock.
#include <manypaths/model.hpp>

template <class Real>
struct VarianceGamma {
  MP_PARAMETERS((spot, 100, mp::positive, "price today"),
                (strike, 100, mp::positive, "of the call"), (rate, 0.03, mp::any, "of interest"),
                (sigma, 0.2, mp::positive, "volatility"),
                (theta, -0.15, mp::any, "drift on the clock"),
                (nu, 0.2, mp::positive, "variance of the clock in a year"));
  MP_STATE(price, integral);
  MP_OUTPUTS(asian_call);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};
  static constexpr double horizon = 1;

  struct Constants : Parameters {
    Real drift;
  };

  static Constants prepare(const Parameters& p, double dt) {
    const Real compensator = mp::log(1 - p.theta * p.nu - 0.5 * p.sigma * p.sigma * p.nu) / p.nu;
    return {p, (p.rate + compensator) * dt};
  }

  MP_FN static State init(const Constants& c, auto&) { return {c.spot, 0}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Real clock = mp::gamma(in, in.dt() / c.nu, c.nu);
    s.price *= mp::exp(c.drift + c.theta * clock + c.sigma * mp::sqrt(clock) * in.normal(0));
    s.integral += s.price * in.dt();
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    return {mp::exp(-c.rate * at.time()) * mp::max(s.integral / at.time() - c.strike, 0)};
  }
};

MP_EXPORT(VarianceGamma, "variance_gamma");
