// A Brownian motion with a drift, which is kicked at events, stops at a wall and can be made to
// fail.
#include <manypaths/model.hpp>

template <class Real>
struct Kicked {
  MP_AXES((copies, 2, 2));
  MP_PARAMETERS((drift, 0, mp::any, ""), (spread, 1, mp::positive, ""),
                (gain[copies], mp::list(1, 1), mp::any, "scales each copy of x"),
                (size, 0, mp::any, "of a kick"), (wall, 1e9, mp::any, ""),
                (bad_drift, 1e9, mp::any, "a greater drift fails"));
  MP_EVENTS((kick, "times"));
  MP_STATE(x);
  MP_OUTPUTS(x, copy[copies]);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    s.x += p.drift * in.dt() + p.spread * in.dw(0);
    if (in.at(kick)) {
      s.x += p.size * mp::uniform(in);
    }
    return p.drift > p.bad_drift ? mp::failed : s.x > p.wall ? mp::stopped : mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {s.x, {p.gain[0] * s.x, p.gain[1] * s.x}};
  }
};

MP_EXPORT(Kicked, "kicked");
