// Lorenz-96 with no noise, by the classical Runge-Kutta method. Each path starts a little apart.
#include <manypaths/model.hpp>

template <class Real>
struct Lorenz96Rk4 {
  static constexpr int n = 12;
  MP_PARAMETERS((forcing, 8, mp::any, "constant forcing"));
  MP_STATE(x[n]);

  struct Constants {
    Real forcing;
    double half_dt, sixth_dt;
  };

  static Constants prepare(const Parameters& p, double dt) { return {p.forcing, dt / 2, dt / 6}; }

  MP_FN static State init(const Constants& c, auto& in) {
    State s;
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      s.x[i] = c.forcing + (i == 0 ? 0.01 + 1e-9 * in.path() : 0);
    }
    return s;
  }

  MP_FN static State slope(const State& s, const Constants& c) {
    State d;
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      d.x[i] =
          (s.x[(i + 1) % n] - s.x[(i + n - 2) % n]) * s.x[(i + n - 1) % n] - s.x[i] + c.forcing;
    }
    return d;
  }

  MP_FN static State moved(State s, double share, const State& d) {
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      s.x[i] += share * d.x[i];
    }
    return s;
  }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const State k1 = slope(s, c);
    const State k2 = slope(moved(s, c.half_dt, k1), c);
    const State k3 = slope(moved(s, c.half_dt, k2), c);
    const State k4 = slope(moved(s, in.dt(), k3), c);
    s = moved(s, c.sixth_dt, moved(moved(moved(k1, 2, k2), 2, k3), 1, k4));
  }
};

MP_EXPORT(Lorenz96Rk4, "lorenz96_rk4");
