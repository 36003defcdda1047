// Overdamped motion in the double well (x^2 - 1)^2, from one minimum until it first reaches the
// other.
#include <manypaths/model.hpp>

template <class Real>
struct DoubleWell {
  MP_PARAMETERS((diffusion, 0.25, mp::positive, "noise strength; the barrier is 1 high"));
  MP_STATE(x);
  MP_OUTPUTS(x, passage_time);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::none;
  static constexpr double horizon = 20;

  // Near a minimum, x relaxes at a rate of 8.
  static Parameters prepare(const Parameters& p, double dt) {
    mp::warn_if(8 * dt > 0.5, "the steps are too long for Euler's method; take dt below 0.06");
    return p;
  }

  MP_FN static State init(const Parameters&, auto&) { return {.x = -1}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    s.x += -4 * s.x * (s.x * s.x - 1) * in.dt() + mp::sqrt(2 * p.diffusion) * in.dw(0);
    return s.x < 1 ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto& at) {
    return {s.x, at.time()};
  }

  // For manypaths split: the level 1 is the other minimum.
  MP_FN static Real score(const State& s, const Parameters&, auto&) { return s.x; }
};

MP_EXPORT(DoubleWell, "double_well", "First passage between the minima of a double well");
