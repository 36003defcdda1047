// Influenza in an English boarding school in 1978 (British Medical Journal, 1978), as the
// chain-binomial model of King and Ionides's course on simulation-based inference. Time is in days.
// A boy is susceptible, then infectious, then confined to bed, and those in bed are counted.
#include <manypaths/model.hpp>

template <class Real>
struct Influenza {
  MP_PARAMETERS((population, 763, mp::whole_between(1, 1e12), "boys in the school"),
                (initial_infectious, 1, mp::count, "of those, at time 0"),
                (beta, 2, mp::non_negative, "daily infections by one boy, if all are susceptible"),
                (mu_i, 1, mp::non_negative, "daily rate from infectious to confined"),
                (mu_r1, 512.0 / 1540, mp::non_negative, "daily rate of leaving the bed"),
                (rho, 0.9, mp::non_negative, "mean count for each boy in bed"));
  MP_STATE(susceptible, infectious, confined);
  MP_DATA(cases);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::day;
  static constexpr double horizon = 14;
  static constexpr int default_steps = 14 * 12;

  struct Constants {
    Parameters p;
    Real hazard;  // over a step, for each infectious boy
    Real confinement_chance;
    Real recovery_chance;
  };

  static Constants prepare(const Parameters& p, double dt) {
    mp::require(p.initial_infectious <= p.population, "initial_infectious exceeds population");
    return {p, p.beta * dt / p.population, -mp::expm1(-p.mu_i * dt), -mp::expm1(-p.mu_r1 * dt)};
  }

  MP_FN static State init(const Constants& c, auto&) {
    return {c.p.population - c.p.initial_infectious, c.p.initial_infectious, 0};
  }

  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const Real infections = mp::binomial(in, s.susceptible, -mp::expm1(-c.hazard * s.infectious));
    const Real confinements = mp::binomial(in, s.infectious, c.confinement_chance);
    const Real recoveries = mp::binomial(in, s.confined, c.recovery_chance);
    s.susceptible -= infections;
    s.infectious += infections - confinements;
    s.confined += confinements - recoveries;
  }

  // The small background keeps a count possible while nobody is in bed.
  MP_FN static Real log_likelihood(const State& s, const Constants& c, const Data& data, auto&) {
    return mp::poisson_log_density(data.cases, c.p.rho * s.confined + 1e-6);
  }
};

MP_EXPORT(Influenza, "influenza", "The boarding-school influenza of 1978, for the particle filter");
