// Ishigami and Homma's (1990) function, whose Sobol indices are known, beside some awkward outputs.
#include <manypaths/model.hpp>

template <class Real>
struct Ishigami {
  MP_PARAMETERS((x1, 0, mp::any, ""), (x2, 0, mp::any, ""), (x3, 0, mp::any, ""),
                (unused, 1, mp::positive, ""));
  MP_STATE(y);
  MP_OUTPUTS(y, shifted, constant, rounding, skewed, rare);
  static constexpr int default_steps = 1;

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto&) {
    const Real sine = mp::sin(p.x2);
    s.y = mp::sin(p.x1) * (1 + 0.1 * (p.x3 * p.x3) * (p.x3 * p.x3)) + 7 * sine * sine;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {.y = s.y,
            .shifted = s.y + 1e9,
            .constant = 3,
            .rounding = (p.x1 + 10) - p.x1,
            .skewed = mp::exp(p.x1 + 0.5 * p.x2),
            .rare = p.x1 > 3 && p.x2 > 0 ? Real{1} : Real{0}};
  }
};

MP_EXPORT(Ishigami, "ishigami");
