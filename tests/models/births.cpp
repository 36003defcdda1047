// Two species that are only made, by Gillespie's method. Each count is Poisson, given the rates.
#include <manypaths/model.hpp>

template <class Real>
struct Births {
  MP_PARAMETERS((a, 1, mp::positive, "a factor of the first rate"),
                (b, 1, mp::positive, "its other factor"), (c, 1, mp::positive, "the second rate"));
  MP_STATE(n[2], (solver, mp::Solver<Real>));
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const auto propensities = [&](const auto& /*n*/, auto& rate) {
      rate[0] = p.a * p.b;
      rate[1] = p.c;
    };
    static constexpr int changes[2][2] = {{1, 0}, {0, 1}};
    return mp::gillespie(s.n, s.solver, in, propensities, changes);
  }
};

MP_EXPORT(Births, "births");
