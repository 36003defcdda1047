// An SIR epidemic in a closed town, with binomial counts of cases and recoveries. Time is in days.
#include <manypaths/model.hpp>

template <class Real>
struct Epidemic {
  MP_PARAMETERS((population, 10000, mp::count, "of the town"),
                (beta, 0.4, mp::positive, "rate of transmission"),
                (gamma, 0.2, mp::positive, "rate of recovery"));
  MP_STATE(healthy, ill);
  MP_OUTPUTS(final_size);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr double horizon = 100;

  MP_FN static State init(const Parameters& p, auto&) {
    return {.healthy = p.population - 20, .ill = 20};
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real force = p.beta * s.ill / p.population;
    const Real cases = mp::binomial(in, s.healthy, -mp::expm1(-force * in.dt()));
    const Real cured = mp::binomial(in, s.ill, -mp::expm1(-p.gamma * in.dt()));
    s.healthy -= cases;
    s.ill += cases - cured;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {p.population - s.healthy};
  }
};

MP_EXPORT(Epidemic, "epidemic");
