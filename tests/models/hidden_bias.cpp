// Outputs whose bias the first few step sizes do not show.
#include <manypaths/model.hpp>

template <class Real>
struct HiddenBias {
  MP_PARAMETERS();
  MP_STATE(x, v, dosed, swung, w, shaken);
  MP_OUTPUTS(energy, dosed, swung, shaken);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr double horizon = 8;

  MP_FN static State init(const Parameters&, auto&) { return {.x = 1}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    // Backward Euler damps this oscillator at long steps. Its mean energy is 0.5 + time / 200.
    s.v = (s.v - 2 * in.dt() * s.x + 0.1 * in.dw(0)) / (1 + 4 * in.dt() * in.dt());
    s.x += 2 * in.dt() * s.v;
    // Long steps miss this pulse, whose integral is 1, and meet the wave only at its zeros.
    const bool is_in_pulse = in.time() >= 4.0625 && in.time() < 4.125;
    const Real wave = mp::sin(4 * mp::pi * in.time());
    s.dosed += (is_in_pulse ? 16 : 0) * in.dt() + 0.1 * in.dw(0);
    s.swung += wave * wave * in.dt() / 4 + 0.1 * in.dw(0);
    s.w += (is_in_pulse ? 4 : 0.1) * in.dw(0);
    s.shaken = mp::abs(s.w);
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {(s.x * s.x + s.v * s.v) / 2, s.dosed, s.swung, s.shaken};
  }
};

MP_EXPORT(HiddenBias, "hidden_bias");
