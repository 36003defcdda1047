// A level that reverts in a field and pays out on dates. It has all that methods can ask of a
// model.
#include <manypaths/model.hpp>

template <class Real>
struct Frozen {
  MP_PARAMETERS((start, 0.2, mp::any, "first level"), (width, 0.1, mp::positive, "of the step"));
  MP_TABLES((pull, "time, x", 1, "speed of reversion", mp::Edges::periodic("time", 2)));
  MP_EVENTS((exercise, "the dates on which it can be taken", "none"));
  MP_TALLIES((visits, "x", "time spent at each level"));
  MP_STATE(x);
  MP_OUTPUTS(x, above);
  MP_DATA(seen);
  MP_BASIS(f[3]);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr int default_steps = 40;

  struct Constants {
    Parameters p;
    Real spread;
  };

  static Constants prepare(const Parameters& p, double dt, auto& run) {
    return {p, mp::sqrt(dt / (1 + run.count(exercise)))};
  }

  MP_FN static State init(const Constants& c, auto&) { return {c.p.start}; }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    s.x += c.spread * in.normal(0) - in.table(pull, in.time(), s.x) * s.x * in.dt();
    in.tally(visits, s.x, in.dt());
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto&) {
    return {s.x, mp::smooth_step(s.x, c.p.width)};
  }

  MP_FN static Real log_likelihood(const State& s, const Constants&, const Data& data, auto&) {
    return mp::normal_log_density(data.seen, s.x, 0.5);
  }

  MP_FN static Real score(const State& s, const Constants&, auto&) { return s.x; }

  MP_FN static Real exercise_value(const State& s, const Constants&, auto&) {
    return mp::max(s.x, 0);
  }

  MP_FN static Basis basis(const State& s, const Constants&, auto&) {
    return {{1, s.x, s.x * s.x}};
  }
};

MP_EXPORT(Frozen, "frozen", "A sample that later versions must keep working");
