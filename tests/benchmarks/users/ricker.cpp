// A fish stock by Ricker's map, in whole animals and with good and bad years. A step is a year.
#include <manypaths/model.hpp>

template <class Real>
struct Ricker {
  MP_PARAMETERS((log_fecundity, 1.2, mp::any, "of a scarce stock"),
                (crowding, 0.03, mp::positive, "fall in that logarithm for each spawner"),
                (weather, 0.3, mp::non_negative, "standard deviation of the logarithm"),
                (strays, 0.5, mp::non_negative, "mean arrivals from other stocks"),
                (harvest, 0.2, mp::between(0, 1), "chance that a fish is caught"));
  MP_STATE(spawners, caught);
  MP_OUTPUTS(total_catch, final_stock);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {.spawners = 30, .caught = 0}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real each = mp::exp(p.log_fecundity - p.crowding * s.spawners + p.weather * in.normal(0));
    const Real recruits = mp::poisson(in, s.spawners * each + p.strays);
    const Real taken = mp::binomial(in, recruits, p.harvest);
    s.spawners = recruits - taken;
    s.caught += taken;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {.total_catch = s.caught, .final_stock = s.spawners};
  }
};

MP_EXPORT(Ricker, "ricker");
