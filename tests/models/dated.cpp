// Records what a path sees of its calendar. It stops at the event `last` if its Brownian motion is
// above 0.
#include <manypaths/model.hpp>

template <class Real>
struct Dated {
  MP_PARAMETERS((rate, 1, mp::any, "of decay"));
  MP_TABLES((curve, "time", 1, "read at each step's start, and by prepare at the horizon"));
  MP_EVENTS((fixing, "where the Brownian motion is recorded", "none"),
            (last, "where paths stop", "none"));
  MP_STATE(w, decayed, elapsed, area, fixed[3], fixing_times[3]);
  MP_OUTPUTS(w, decayed, elapsed, area, fixed[3], fixing_times[3], time, at_fixing, of_run[4]);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr int default_steps = 10;

  struct Constants {
    Real decay;
    Real of_run[4];
  };

  static Constants prepare(const Parameters& p, double dt, auto& run) {
    return {mp::exp(-p.rate * dt),
            {run.horizon(), Real(run.steps()), run.table(curve, run.horizon()),
             Real(run.count(fixing))}};
  }

  MP_FN static State init(const Constants&, auto&) { return {0, 1, 0, 0, {}, {}}; }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    s.w += in.dw(0);
    s.decayed *= c.decay;
    s.elapsed += in.dt();
    s.area += in.table(curve, in.time()) * in.dt();
    MP_UNROLL
    for (int i = 0; i < 3; ++i) {
      const bool is_now = in.at(fixing) && in.index(fixing) == i;
      s.fixed[i] = is_now ? s.w : s.fixed[i];
      s.fixing_times[i] = is_now ? in.time() + in.dt() : s.fixing_times[i];
    }
    return in.at(last) && s.w > 0 ? mp::stopped : mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Constants& c, auto& at) {
    return {s.w,
            s.decayed,
            s.elapsed,
            s.area,
            {s.fixed[0], s.fixed[1], s.fixed[2]},
            {s.fixing_times[0], s.fixing_times[1], s.fixing_times[2]},
            at.time(),
            Real(at.at(fixing)),
            {c.of_run[0], c.of_run[1], c.of_run[2], c.of_run[3]}};
  }
};

MP_EXPORT(Dated, "dated");
