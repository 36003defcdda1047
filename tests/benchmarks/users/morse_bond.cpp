// A molecular bond with Morse's potential, which a spring pulls apart in a heat bath.
#include <manypaths/model.hpp>

template <class Real>
struct MorseBond {
  MP_PARAMETERS((depth, 6, mp::positive, "of the well, in thermal energies"),
                (steepness, 1.5, mp::positive, "of its walls"),
                (friction, 2, mp::positive, "of the bath"),
                (spring, 0.4, mp::positive, "stiffness"), (speed, 0.5, mp::any, "of the pulling"));
  MP_STATE(stretch, velocity, work);
  MP_OUTPUTS(work_done);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr double horizon = 20;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real decay = mp::exp(-p.steepness * s.stretch);
    const Real pull = p.spring * (p.speed * in.time() - s.stretch);
    const Real force = pull - 2 * p.depth * p.steepness * decay * (1 - decay);
    s.velocity += (force - p.friction * s.velocity) * in.dt() + mp::sqrt(2 * p.friction) * in.dw(0);
    s.stretch += s.velocity * in.dt();
    s.work += pull * p.speed * in.dt();
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.work}; }
};

MP_EXPORT(MorseBond, "morse_bond");
