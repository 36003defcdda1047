// A step that takes a random number of calls, with every kind of draw.
#include <manypaths/model.hpp>

template <class Real>
struct Repeats {
  MP_PARAMETERS((mean_calls, 5, mp::positive, "of a step"),
                (hazard, 0, mp::probability, "of stopping, in each call"),
                (endless_path, -1, mp::any, "one whose third step never ends"));
  MP_STATE(calls, left, declared, mismatches, walk, drawn, counted, squares, last, ended_at);
  static constexpr mp::Noise noise{.brownian = 1, .uniforms = 1, .on_demand = true};

  MP_FN static State init(const Parameters& /*p*/, auto& /*in*/) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real declared = in.normal(0) + in.uniform(0) + in.time();
    s.mismatches += s.left > 0 && declared != s.declared ? 1 : 0;
    s.declared = declared;
    if (s.left == 0) {
      s.walk += in.dw(0);
      s.left = 1 + mp::floor(2 * p.mean_calls * in.uniform(0));
    }
    // Calls draw nothing, an odd number of pairs, or a number that varies.
    Real uniform = 1;
    if (s.left != 2) {
      uniform = mp::uniform(in);
      s.drawn += 1;
      s.squares += (uniform - 0.5) * (s.last - 0.5);
      s.last = uniform;
    }
    if (s.left == 3) {
      s.counted += mp::poisson(in, 30 * uniform);
    }
    s.calls += 1;
    s.left -= static_cast<double>(in.path()) == p.endless_path && in.step() == 2 ? 0 : 1;
    s.ended_at = in.end_time();
    return uniform < p.hazard ? mp::stopped : s.left > 0 ? mp::again : mp::running;
  }
};

MP_EXPORT(Repeats, "repeats");
