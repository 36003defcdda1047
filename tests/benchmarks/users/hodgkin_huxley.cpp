// The squid axon of Hodgkin and Huxley (1952), driven by a noisy current. Units are mV and ms.
#include <manypaths/model.hpp>

template <class Real>
struct HodgkinHuxley {
  MP_PARAMETERS((drive, 8, mp::any, "mean of the applied current"),
                (sigma, 2, mp::non_negative, "strength of its noise"));
  MP_STATE(voltage, m, h, n, fired);
  MP_OUTPUTS(spikes);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr double horizon = 40;

  MP_FN static State init(const Parameters&, auto&) {
    return {.voltage = -65, .m = 0.053, .h = 0.596, .n = 0.318, .fired = 0};
  }

  MP_FN static Real gate_rate(Real open, Real alpha, Real beta) {
    return alpha * (1 - open) - beta * open;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real v = s.voltage;
    const Real sodium = 120 * s.m * s.m * s.m * s.h * (v - 50);
    const Real potassium = 36 * s.n * s.n * s.n * s.n * (v + 77);
    const Real leak = 0.3 * (v + 54.4);

    const Real alpha_m = 0.1 * (v + 40) / (1 - mp::exp(-(v + 40) / 10));
    const Real alpha_h = 0.07 * mp::exp(-(v + 65) / 20);
    const Real alpha_n = 0.01 * (v + 55) / (1 - mp::exp(-(v + 55) / 10));
    const Real beta_m = 4 * mp::exp(-(v + 65) / 18);
    const Real beta_h = 1 / (1 + mp::exp(-(v + 35) / 10));
    const Real beta_n = 0.125 * mp::exp(-(v + 65) / 80);

    s.m += in.dt() * gate_rate(s.m, alpha_m, beta_m);
    s.h += in.dt() * gate_rate(s.h, alpha_h, beta_h);
    s.n += in.dt() * gate_rate(s.n, alpha_n, beta_n);
    s.voltage += in.dt() * (p.drive - sodium - potassium - leak) + p.sigma * in.dw(0);
    if (v < 0 && s.voltage >= 0) {
      s.fired += 1;
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.fired}; }
};

MP_EXPORT(HodgkinHuxley, "hodgkin_huxley");
