// Six rotors in a ring and a heat bath. Each feels the sine of its angle to either neighbour.
#include <manypaths/model.hpp>

template <class Real>
struct RotorRing {
  static constexpr int size = 6;
  MP_PARAMETERS((stiffness, 1, mp::any, "of a bond"), (damping, 0.5, mp::positive, "rate"),
                (sigma, 0.7, mp::non_negative, "strength of the bath's noise"));
  MP_STATE(theta[size], omega[size]);
  MP_OUTPUTS(bond_order);
  static constexpr mp::Noise noise{.brownian = size};
  static constexpr double horizon = 20;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    Real bond[size];
    MP_UNROLL
    for (int k = 0; k < size; ++k) {
      bond[k] = p.stiffness * mp::sin(s.theta[(k + 1) % size] - s.theta[k]);
    }
    MP_UNROLL
    for (int k = 0; k < size; ++k) {
      const Real torque = bond[k] - bond[(k + size - 1) % size] - p.damping * s.omega[k];
      s.omega[k] += in.dt() * torque + p.sigma * in.dw(k);
      s.theta[k] += in.dt() * s.omega[k];
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {mp::cos(s.theta[1] - s.theta[0])};
  }
};

MP_EXPORT(RotorRing, "rotor_ring");
