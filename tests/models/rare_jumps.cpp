// A small step with a rare Poisson count, on which a GPU speculates. It can also stop and fail,
// both at a jump and between jumps.
#include <manypaths/model.hpp>

MP_FN bool tosses_heads(mp::Source& source) { return source.bits() % 2 == 0; }

template <class Real>
struct RareJumps {
  MP_PARAMETERS((mean, 0.004, mp::non_negative, "jumps a step"));
  MP_STATE(x, jumps, waits);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    s.x += in.dw(0);
    const Real count = mp::poisson(in, s.x < -2.5 ? Real{-1} : p.mean);
    if (count > 0) {
      s.x += tosses_heads(in.source()) ? count : -count;
    }
    while (in.step() % 50 == 1 && mp::poisson(in, 0.1) == 0) {
      s.waits += 1;
    }
    s.jumps += count + mp::poisson(in, p.mean / 2);
    return s.x > 1 ? mp::stopped : mp::running;
  }
};

MP_EXPORT(RareJumps, "rare_jumps");
