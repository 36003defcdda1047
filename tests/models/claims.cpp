// Records beside all that makes a back end take a step twice: rare counts, samplers, and paths that
// stop or fail. The state counts what was written, so the trajectories tell what the rows must be.
#include <manypaths/model.hpp>

template <class Real>
struct Claims {
  MP_PARAMETERS((rate, 2, mp::non_negative, "of claims"),
                (ruin, -1.5, mp::any, "the capital at which a path stops"),
                (poison, 1e9, mp::any, "the capital at which it fails"));
  MP_STATE(capital, paid, claims);
  MP_RECORDS((opening, "capital", "each path's start"),
             (claim, "time, size", "each step with a claim"),
             (ending, "capital, undefined", "each path that stops or fails"));
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  MP_FN static State init(const Parameters&, auto& in) {
    const Real capital = mp::uniform(in);
    in.record(opening, capital);
    return {capital, 0, 0};
  }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    s.capital += in.dw(0);
    s.paid = 0;
    if (const Real count = mp::poisson(in, p.rate * in.dt()); count > 0) {
      s.paid = mp::gamma(in, count);
      s.capital -= s.paid;
      s.claims += 1;
      in.record(claim, in.time(), s.paid);
    }
    const bool ends = s.capital < p.ruin || s.capital > p.poison;
    if (ends) {
      in.record(ending, s.capital, (s.paid - s.paid) / (s.claims - s.claims));
    }
    return !ends ? mp::running : s.capital < p.ruin ? mp::stopped : mp::failed;
  }
};

MP_EXPORT(Claims, "claims");
