// A chain-binomial SEIR epidemic in three age groups. In each step, everyone in a
// compartment moves on independently, with the probability that its rate gives over the step.
#include <manypaths/model.hpp>

template <class Real>
struct Seir {
  static constexpr int groups = 3;
  MP_PARAMETERS((population[groups], mp::list(20000, 60000, 20000), mp::whole_between(1, 1e12),
                 "people in each age group"),
                (initial_infectious[groups], mp::list(0, 20, 0), mp::count, "of those, at time 0"),
                (contacts[groups][groups], mp::list(8, 6, 1, 2, 8, 1, 1, 3, 3), mp::non_negative,
                 "daily contacts of a person in the row's group with the column's"),
                (transmission, 0.04, mp::probability, "chance that a contact infects"),
                (latent_days, 3, mp::positive, "mean time from exposed to infectious"),
                (infectious_days, 5, mp::positive, "mean time from infectious to recovered"),
                (intervention_day, 30, mp::any, "when contacts are cut"),
                (contact_cut, 0, mp::probability, "share of contacts avoided from then on"));
  MP_STATE(susceptible[groups], exposed[groups], infectious[groups], recovered[groups], incidence,
           infections);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr mp::TimeUnit time_unit = mp::TimeUnit::day;
  static constexpr double horizon = 200;

  struct Constants {
    Parameters p;
    Real hazard[groups][groups];  // over a step, for each infectious person of the column's group
    Real onset_chance;
    Real recovery_chance;
  };

  static void check_step_size(const Parameters& p, double dt) {
    mp::warn_if(
        2 * dt > mp::min(p.latent_days, p.infectious_days),
        "the steps are over half a waiting time, which slows the epidemic; take shorter ones");
    // The cut begins with the first step that starts at or after its day.
    const Real cut_time = -dt * mp::floor(-p.intervention_day / dt * (1 - 0x1p-48));
    const bool cuts = p.contact_cut > 0 && p.intervention_day > 0;
    mp::warn_if(cuts && cut_time > p.intervention_day + 0.5,
                "intervention_day lies inside a step, so the cut comes over half a day late; take "
                "steps that divide it");
  }

  static Constants prepare(const Parameters& p, double dt) {
    check_step_size(p, dt);
    Constants c{p, {}, -mp::expm1(-dt / p.latent_days), -mp::expm1(-dt / p.infectious_days)};
    for (int i = 0; i < groups; ++i) {
      mp::require(p.initial_infectious[i] <= p.population[i],
                  "initial_infectious exceeds population");
      for (int j = 0; j < groups; ++j) {
        c.hazard[i][j] = p.transmission * p.contacts[i][j] * dt / p.population[j];
      }
    }
    return c;
  }

  MP_FN static State init(const Constants& c, auto&) {
    State s{};
    MP_UNROLL
    for (int i = 0; i < groups; ++i) {
      s.infectious[i] = c.p.initial_infectious[i];
      s.susceptible[i] = c.p.population[i] - s.infectious[i];
    }
    return s;
  }

  // incidence is the last step's new infections, as a number a day; infections is their total.
  MP_FN static void step(State& s, const Constants& c, auto& in) {
    const State old = s;
    const Real contact_share = in.has_reached(c.p.intervention_day) ? 1 - c.p.contact_cut : Real{1};
    s.incidence = 0;
    MP_UNROLL
    for (int i = 0; i < groups; ++i) {
      Real hazard = 0;
      MP_UNROLL
      for (int j = 0; j < groups; ++j) {
        hazard += c.hazard[i][j] * old.infectious[j];
      }
      const Real infections =
          mp::binomial(in, old.susceptible[i], -mp::expm1(-contact_share * hazard));
      const Real onsets = mp::binomial(in, old.exposed[i], c.onset_chance);
      const Real recoveries = mp::binomial(in, old.infectious[i], c.recovery_chance);
      s.susceptible[i] -= infections;
      s.exposed[i] += infections - onsets;
      s.infectious[i] += onsets - recoveries;
      s.recovered[i] += recoveries;
      s.incidence += infections;
    }
    s.infections += s.incidence;
    s.incidence /= in.dt();
  }
};

MP_EXPORT(Seir, "seir", "A chain-binomial SEIR epidemic in three age groups");
