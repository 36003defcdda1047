// A normal variable that is sampled with a shift, beside the likelihood ratio that undoes it.
#include <manypaths/model.hpp>

template <class Real>
struct Shifted {
  MP_PARAMETERS((shift, 0, mp::any, "of the sampled drift"), (scale, 1, mp::any, "of the weight"),
                (start, 0, mp::any, "of x"), (level, 0, mp::any, "that x may end above"));
  MP_STATE(w);
  MP_OUTPUTS(x, weight, is_above, count);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr int default_steps = 1;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.w += 0.6 * in.dw(0) + 0.8 * in.dw(1);
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real drift = p.shift * at.time();
    const Real x = p.start + s.w + drift;
    return {x, p.scale * mp::exp(-p.shift * (s.w + 0.5 * drift)), x > p.level ? 1.0 : 0.0,
            mp::floor(x)};
  }
};

MP_EXPORT(Shifted, "shifted");
