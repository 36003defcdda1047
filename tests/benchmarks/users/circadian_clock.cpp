// The genetic clock of Vilar, Kueh, Barkai and Leibler (2002), by Gillespie's direct method.
// A step fires one reaction. A is the activator, and R the repressor that captures it.
#include <manypaths/model.hpp>

template <class Real>
struct CircadianClock {
  MP_PARAMETERS((duration, 1, mp::positive, "in hours"));
  MP_STATE(hours, free_a, free_r, bound_a, bound_r, rna_a, rna_r, a, r, complex);
  MP_OUTPUTS(activators);
  static constexpr mp::Noise noise{.uniforms = 2};

  enum Reaction : unsigned char {
    bind_a,
    release_a,
    bind_r,
    release_r,
    basal_a,
    induced_a,
    basal_r,
    induced_r,
    translate_a,
    translate_r,
    capture,
    decay_complex,
    decay_rna_a,
    decay_rna_r,
    decay_a,
    decay_r,
    reactions
  };

  MP_FN static State init(const Parameters&, auto&) {
    State s{};
    s.free_a = 1;
    s.free_r = 1;
    return s;
  }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    Real cumulative[reactions] = {
        s.a * s.free_a,  50 * s.bound_a,  s.a * s.free_r, 100 * s.bound_r, 50 * s.free_a,
        500 * s.bound_a, 0.01 * s.free_r, 50 * s.bound_r, 50 * s.rna_a,    5 * s.rna_r,
        2 * s.a * s.r,   s.complex,       10 * s.rna_a,   0.5 * s.rna_r,   s.a,
        0.2 * s.r};
    for (int j = 1; j < reactions; ++j) {
      cumulative[j] += cumulative[j - 1];
    }
    const Real total = cumulative[reactions - 1];
    s.hours += -mp::log(in.uniform(0)) / total;
    if (s.hours > p.duration) {
      return mp::stopped;
    }

    const Real mark = total * in.uniform(1);
    int fired = 0;
    for (int j = 0; j < reactions - 1; ++j) {
      fired += cumulative[j] < mark;
    }
    const int binds_a = (fired == bind_a) - (fired == release_a);
    const int binds_r = (fired == bind_r) - (fired == release_r);
    const int captures = (fired == capture) - (fired == decay_complex);
    s.free_a -= binds_a;
    s.bound_a += binds_a;
    s.free_r -= binds_r;
    s.bound_r += binds_r;
    s.rna_a += (fired == basal_a) + (fired == induced_a) - (fired == decay_rna_a);
    s.rna_r += (fired == basal_r) + (fired == induced_r) - (fired == decay_rna_r);
    s.a += (fired == translate_a) - (fired == decay_a) - (fired == capture) - binds_a - binds_r;
    s.r += (fired == translate_r) - (fired == decay_r) - captures;
    s.complex += captures;
    return mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.a}; }
};

MP_EXPORT(CircadianClock, "circadian_clock");
