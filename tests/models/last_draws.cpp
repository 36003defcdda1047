// Keeps its last step's draws, and a sum of all of them. Five and three straddle Philox blocks.
#include <manypaths/model.hpp>

template <class Real>
struct LastDraws {
  MP_PARAMETERS((offset, 0, mp::any, "added to the sum"), (scale, 1, mp::any, "of the sum"));
  MP_STATE(normal[5], uniform[3], sum);
  MP_OUTPUTS(normal[5], uniform[3], sum, path, time);
  static constexpr mp::Noise noise{.brownian = 5, .uniforms = 3};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    MP_UNROLL
    for (int i = 0; i < 5; ++i) {
      s.normal[i] = in.normal(i);
      s.uniform[i % 3] = in.uniform(i % 3);
      s.sum += in.dw(i);
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    return {{s.normal[0], s.normal[1], s.normal[2], s.normal[3], s.normal[4]},
            {s.uniform[0], s.uniform[1], s.uniform[2]},
            p.offset + p.scale * s.sum,
            static_cast<double>(at.path() % 1000000),
            at.time()};
  }
};

MP_EXPORT(LastDraws, "last_draws");
