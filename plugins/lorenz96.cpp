// The Lorenz-96 ring with additive noise, by Euler-Maruyama steps:
//   dx[i] = ((x[i+1] - x[i-2]) x[i-1] - x[i] + forcing) dt + noise dW[i]
#include <manypaths/model.hpp>

template <class Real>
struct Lorenz96 {
  static constexpr int n = 12;
  MP_PARAMETERS((forcing, 8, mp::any, "constant forcing; chaotic at 8"),
                (noise, 0.5, mp::non_negative, "strength of the additive noise"));
  MP_STATE(x[n]);
  static constexpr mp::Noise noise{.brownian = n};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::none;

  static Parameters prepare(const Parameters& p, double dt) {
    mp::warn_if(mp::max(mp::abs(p.forcing), 1) * dt > 0.25,
                "the steps are too long for Euler's method; take enough that dt and forcing * dt "
                "are below 0.25");
    return p;
  }

  // The unstable equilibrium, with one variable nudged off it.
  MP_FN static State init(const Parameters& p, auto&) {
    State s;
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      s.x[i] = p.forcing;
    }
    s.x[0] += 0.01;
    return s;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const State old = s;
    const Real kick = p.noise * in.sqrt_dt();
    MP_UNROLL
    for (int i = 0; i < n; ++i) {
      const Real shear = old.x[(i + 1) % n] - old.x[(i + n - 2) % n];
      const Real slope = mp::fma(shear, old.x[(i + n - 1) % n], p.forcing - old.x[i]);
      s.x[i] = mp::fma(kick, in.normal(i), mp::fma(slope, in.dt(), old.x[i]));
    }
  }
};

MP_EXPORT(Lorenz96, "lorenz96", "The chaotic Lorenz-96 ring of 12 variables with additive noise");
