// One oral dose for a patient drawn from a lognormal population. The drug moves between blood and
// tissue, its clearance saturates, and its effect follows a Hill curve. Units are mg, L and hours.
#include <manypaths/model.hpp>

template <class Real>
struct DrugTrial {
  MP_PARAMETERS((dose, 300, mp::positive, "taken at the start"),
                (variation, 0.3, mp::non_negative, "between patients, in logarithms"),
                (km, 4, mp::positive, "concentration at half the highest clearance"),
                (exchange, 6, mp::positive, "flow between blood and tissue"),
                (tissue_volume, 60, mp::positive, "of distribution"),
                (ec50, 3, mp::positive, "concentration at half the full effect"),
                (hill, 1.7, mp::positive, "coefficient"));
  MP_STATE(absorption, volume, vmax, gut, blood, tissue, effect);
  MP_OUTPUTS(total_effect);
  static constexpr mp::Noise noise{.on_demand = true};
  static constexpr double horizon = 24;

  MP_FN static State init(const Parameters& p, auto& in) {
    State s{};
    s.absorption = 1.1 * mp::exp(p.variation * mp::normal(in));
    s.volume = 35 * mp::exp(p.variation * mp::normal(in));
    s.vmax = 25 * mp::exp(p.variation * mp::normal(in));
    s.gut = p.dose;
    return s;
  }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real absorbed = s.absorption * s.gut * in.dt();
    s.gut -= absorbed;
    s.blood += absorbed;
    const Real concentration = s.blood / s.volume;
    const Real cleared = s.vmax * concentration / (p.km + concentration);
    const Real to_tissue = p.exchange * (concentration - s.tissue / p.tissue_volume);
    s.blood -= (cleared + to_tissue) * in.dt();
    s.tissue += to_tissue * in.dt();
    const Real binding = mp::pow(concentration / p.ec50, p.hill);
    s.effect += binding / (1 + binding) * in.dt();
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) { return {s.effect}; }
};

MP_EXPORT(DrugTrial, "drug_trial");
