// Wet and dry days from a Markov chain, gamma amounts of rain, and the soil that they fill. A step
// is a day, and depths are in mm.
#include <manypaths/model.hpp>

template <class Real>
struct Rainfall {
  MP_PARAMETERS((after_dry, 0.25, mp::between(0, 1), "chance of rain after a dry day"),
                (after_wet, 0.6, mp::between(0, 1), "and after a wet one"),
                (shape, 0.75, mp::positive, "of a wet day's rain"),
                (scale, 9, mp::positive, "of a wet day's rain"),
                (room, 120, mp::positive, "water that the soil can hold"),
                (demand, 3.5, mp::positive, "evaporation from a full soil"));
  MP_STATE(wet, water, runoff);
  MP_OUTPUTS(total_runoff);
  static constexpr mp::Noise noise{.uniforms = 1, .on_demand = true};

  MP_FN static State init(const Parameters& p, auto&) { return {0, 0.5 * p.room, 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const bool rains = in.uniform(0) < (s.wet > 0 ? p.after_wet : p.after_dry);
    s.wet = rains ? 1 : 0;
    if (rains) {
      s.water += mp::gamma(in, p.shape, p.scale);
    }
    const Real excess = mp::max(s.water - p.room, 0);
    s.runoff += excess;
    s.water -= excess;
    s.water -= p.demand * s.water / p.room;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.runoff}; }
};

MP_EXPORT(Rainfall, "rainfall");
