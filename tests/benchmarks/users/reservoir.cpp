// A reservoir with a seasonal, lognormal inflow. Its turbines follow a rule curve, and what it
// cannot hold is spilt. Volumes are shares of its capacity, and time is in years.
#include <manypaths/model.hpp>

template <class Real>
struct Reservoir {
  MP_PARAMETERS((inflow, 2, mp::positive, "median, a year"),
                (seasonality, 0.6, mp::any, "amplitude of its logarithm"),
                (memory, 0.08, mp::positive, "time for which a wet spell lasts"),
                (spread, 0.5, mp::non_negative, "standard deviation of the logarithm"));
  MP_TABLES((release, "storage", 2, "flow through the turbines"));
  MP_STATE(storage, wetness, energy, spilt);
  MP_OUTPUTS(generated, lost);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr double horizon = 2;

  MP_FN static State init(const Parameters&, auto&) { return {0.5, 0, 0, 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.wetness += -s.wetness / p.memory * in.dt() + p.spread * mp::sqrt(2 / p.memory) * in.dw(0);
    const Real season = p.seasonality * mp::cos(2 * mp::pi * in.time());
    const Real outflow = in.table(release, s.storage);
    s.energy += outflow * mp::sqrt(s.storage) * in.dt();
    s.storage += (p.inflow * mp::exp(season + s.wetness) - outflow) * in.dt();
    if (s.storage > 1) {
      s.spilt += s.storage - 1;
      s.storage = 1;
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {.generated = s.energy, .lost = s.spilt};
  }
};

MP_EXPORT(Reservoir, "reservoir");
