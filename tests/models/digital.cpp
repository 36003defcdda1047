// A payoff with a jump, and one without.
#include <manypaths/model.hpp>

template <class Real>
struct Digital {
  MP_PARAMETERS((spot, 100, mp::positive, "price at time 0"));
  MP_STATE(price);
  MP_OUTPUTS(digital, call);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters& p, auto&) { return {p.spot}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.price *= mp::exp(0.03 * in.dt() + 0.2 * in.dw(0));
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto& at) {
    const Real discount = mp::exp(-0.05 * at.time());
    const Real gain = s.price - 100;
    return {gain > 0 ? discount : 0, discount * mp::max(gain, 0)};
  }
};

MP_EXPORT(Digital, "digital");
