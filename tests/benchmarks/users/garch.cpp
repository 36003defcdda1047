// Daily returns with clustered volatility and the heavy tails of Student's law, and a year's worst
// fall from a peak.
#include <manypaths/model.hpp>

template <class Real>
struct Garch {
  MP_PARAMETERS((floor, 2e-6, mp::positive, "of the daily variance"),
                (shock, 0.08, mp::non_negative, "weight of the last squared return"),
                (memory, 0.9, mp::non_negative, "weight of the last variance"),
                (degrees, 6, mp::between(3, 100), "of freedom"));
  MP_STATE(variance, price, peak, drawdown);
  MP_OUTPUTS(worst_fall);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {1e-4, 1, 1, 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real chi_square = mp::gamma(in, p.degrees / 2, 2);
    const Real change = mp::sqrt(s.variance * (p.degrees - 2) / chi_square) * in.normal(0);
    s.variance = p.floor + p.shock * change * change + p.memory * s.variance;
    s.price *= mp::exp(change);
    s.peak = mp::max(s.peak, s.price);
    s.drawdown = mp::max(s.drawdown, 1 - s.price / s.peak);
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.drawdown}; }
};

MP_EXPORT(Garch, "garch");
