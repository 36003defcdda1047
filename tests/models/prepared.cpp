// Works out a step's drift twice: in prepare_step, and in the step. Any path's gap must be 0.
#include <manypaths/model.hpp>

template <class Real>
struct Shared {
  MP_PARAMETERS((speed, 1, mp::any, "of the drift"), (limit, 1e9, mp::any, "of the time"));
  MP_TABLES((level, "time", 0.5, "of the drift"));
  MP_EVENTS((kick, "adds its number"));
  MP_STATE(x, gap);
  MP_DATA(seen);
  static constexpr mp::Noise noise{.brownian = 1};

  struct Constants {
    Real per_step, limit;
  };
  static Constants prepare(const Parameters& p, double dt) { return {p.speed * dt, p.limit}; }

  MP_FN static Real drift(const Constants& c, auto& at) {
    const Real kicked = at.at(kick) ? at.index(kick) + 1 : 0;
    return c.per_step * at.table(level, at.end_time()) + 1e-6 * at.step() * at.time() + kicked;
  }

  // The filling makes a few thousand steps outgrow the memory for them.
  struct Prepared {
    Real filling[4095];
    Real drift;
  };
  static Prepared prepare_step(const Constants& c, auto& at) {
    mp::require(at.time() < c.limit, "the time is past its limit");
    return {{}, drift(c, at)};
  }

  MP_FN static State init(const Constants&, auto&) { return {}; }
  MP_FN static void step(State& s, const Constants& c, auto& in) {
    s.x += in.prepared().drift + in.dw(0);
    s.gap += mp::abs(in.prepared().drift - drift(c, in));
  }

  // The gap spoils both of these.
  MP_FN static Real log_likelihood(const State& s, const Constants&, const Data& data, auto&) {
    return mp::normal_log_density(data.seen, s.x, 1) - 1e9 * s.gap;
  }
  MP_FN static Real score(const State& s, const Constants&, auto&) { return s.x - 1e9 * s.gap; }
};

MP_EXPORT(Shared, "prepared");
