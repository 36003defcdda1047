// A long list of arrival times, and a choice of ways to fail.
#include <manypaths/model.hpp>

template <class Real>
struct Lists {
  MP_PARAMETERS((chance, 0.5, mp::probability, "of an arrival in each step"),
                (mean, 1, mp::any, "of a Poisson draw"),
                (last_step, -1, mp::any, "the step in which the model gives up"),
                (divisor, 1, mp::any, "of an output"));
  MP_STATE(taken, (arrivals, mp::Vector<Real, 40>));
  MP_OUTPUTS(share, taken, (arrivals, mp::Vector<Real, 40>));
  static constexpr mp::Noise noise{.uniforms = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    if (in.uniform(0) < p.chance) {
      s.arrivals.push_back(in.time());
    }
    if (mp::poisson(in, p.mean) > 2 && !s.arrivals.empty()) {
      s.taken += s.arrivals.pop_front();
    }
    if (in.step() == p.last_step) {
      in.fail("the model gave up");
    }
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {s.arrivals.size() / p.divisor, s.taken, s.arrivals};
  }
};

MP_EXPORT(Lists, "lists");
