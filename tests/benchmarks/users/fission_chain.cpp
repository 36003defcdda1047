// One neutron and its descendants in a subcritical slab of plutonium, in one energy group. A step
// is one flight, and the neutrons born in fissions wait their turn. Lengths are in cm.
#include <manypaths/model.hpp>

template <class Real>
struct FissionChain {
  MP_PARAMETERS((half_width, 1.5, mp::positive, "of the slab"),
                (sigma_t, 0.3264, mp::positive, "total cross section"),
                (sigma_f, 0.0816, mp::positive, "cross section for fission"),
                (sigma_c, 0.019584, mp::positive, "cross section for capture"),
                (yield, 3.24, mp::positive, "mean neutrons from a fission"));
  MP_STATE(x, escapes, splits, (waiting, mp::Vector<Real, 256>));
  MP_OUTPUTS(leakage, fissions);
  MP_TALLIES((flux, "x", "estimated from collisions"));
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real cosine = 2 * mp::uniform(in) - 1;
    const Real flight = mp::exponential(in, p.sigma_t);
    s.x += cosine * flight;
    if (mp::abs(s.x) <= p.half_width) {
      in.tally(flux, s.x, 1 / p.sigma_t);
      const Real channel = p.sigma_t * mp::uniform(in);
      const bool scatters = channel > p.sigma_f + p.sigma_c;
      if (scatters) {
        return mp::running;
      }
      if (channel < p.sigma_f) {
        s.splits += 1;
        const int born = static_cast<int>(p.yield + mp::uniform(in));
        for (int k = 0; k < born; ++k) {
          s.waiting.push_back(s.x);
        }
      }
    } else {
      s.escapes += 1;
    }
    if (s.waiting.empty()) {
      return mp::stopped;
    }
    s.x = s.waiting.pop_back();
    return mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {.leakage = s.escapes, .fissions = s.splits};
  }
};

MP_EXPORT(FissionChain, "fission_chain");
