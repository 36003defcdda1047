// A tracer in a gridded current that changes with time: the midpoint rule, and eddy diffusion.
#include <manypaths/model.hpp>

template <class Real>
struct Tracer {
  MP_PARAMETERS((sigma, 0.02, mp::non_negative, "strength of the eddies"));
  MP_TABLES((u, "time, y, x", 0, "velocity along x"), (v, "time, y, x", 0, "velocity along y"));
  MP_STATE(x, y);
  MP_OUTPUTS(final_x);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr double horizon = 1;

  MP_FN static State init(const Parameters&, auto&) { return {.x = 0.4, .y = 0.3}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real dt = in.dt(), now = in.time();
    const Real mid_time = now + dt / 2;
    const Real mid_x = s.x + dt / 2 * in.table(u, now, s.y, s.x);
    const Real mid_y = s.y + dt / 2 * in.table(v, now, s.y, s.x);
    s.x += in.table(u, mid_time, mid_y, mid_x) * dt + p.sigma * in.dw(0);
    s.y += in.table(v, mid_time, mid_y, mid_x) * dt + p.sigma * in.dw(1);
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.x}; }
};

MP_EXPORT(Tracer, "tracer");
