// Logistic prey and predators that can be sated, as whole animals, by Poisson tau-leaping.
#include <manypaths/model.hpp>

template <class Real>
struct PredatorPrey {
  MP_PARAMETERS((growth, 1, mp::positive, "birth rate of scarce prey"),
                (capacity, 1000, mp::positive, "prey that the land can feed"),
                (appetite, 2, mp::positive, "a predator's highest rate of kills"),
                (half_sated, 500, mp::positive, "prey at which it kills at half that rate"),
                (conversion, 0.5, mp::positive, "predators born for each kill"),
                (mortality, 0.45, mp::positive, "death rate of predators"));
  MP_STATE(prey, predators);
  MP_OUTPUTS(final_prey, final_predators);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr double horizon = 10;

  MP_FN static State init(const Parameters&, auto&) { return {.prey = 600, .predators = 150}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real breeding = p.growth * s.prey * mp::max(1 - s.prey / p.capacity, 0);
    const Real hunting = p.appetite * s.predators * s.prey / (p.half_sated + s.prey);
    const Real births = mp::poisson(in, breeding * in.dt());
    const Real kills = mp::poisson(in, hunting * in.dt());
    const Real cubs = mp::poisson(in, p.conversion * hunting * in.dt());
    const Real deaths = mp::poisson(in, p.mortality * s.predators * in.dt());
    s.prey = mp::max(s.prey + births - kills, 0);
    s.predators = mp::max(s.predators + cubs - deaths, 0);
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {s.prey, s.predators};
  }
};

MP_EXPORT(PredatorPrey, "predator_prey");
