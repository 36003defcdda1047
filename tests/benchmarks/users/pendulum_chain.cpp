// Six pendulums joined by springs between two walls. Only the first one's initial push is random.
#include <manypaths/model.hpp>

template <class Real>
struct PendulumChain {
  static constexpr int size = 6;
  MP_PARAMETERS((spring, 1, mp::positive, "stiffness"), (damping, 0.05, mp::positive, "rate"));
  MP_STATE(theta[size], omega[size]);
  MP_OUTPUTS(squared_speed);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr double horizon = 20;

  MP_FN static State init(const Parameters&, auto& in) {
    State at_rest{};
    at_rest.omega[0] = 2 * mp::uniform(in);
    return at_rest;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    Real torque[size];
    for (int k = 0; k < size; ++k) {
      const Real before = k == 0 ? Real{0} : s.theta[k - 1];
      const Real after = k == size - 1 ? Real{0} : s.theta[k + 1];
      torque[k] = p.spring * (before - 2 * s.theta[k] + after) - mp::sin(s.theta[k]);
    }
    for (int k = 0; k < size; ++k) {
      s.omega[k] += in.dt() * (torque[k] - p.damping * s.omega[k]);
      s.theta[k] += in.dt() * s.omega[k];
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {s.omega[0] * s.omega[0]};
  }
};

MP_EXPORT(PendulumChain, "pendulum_chain");
