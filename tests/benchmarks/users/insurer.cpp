// The Cramer-Lundberg model of an insurer's reserve. A step runs from one claim to the next, and
// a path ends after a few, when the reserve is gone or has reached its goal.
#include <manypaths/model.hpp>

template <class Real>
struct Insurer {
  MP_PARAMETERS((opening, 2, mp::positive, "reserve, in mean claims"),
                (income, 1.2, mp::positive, "premiums in the mean time between claims"),
                (goal, 6, mp::positive, "reserve that counts as safe"));
  MP_STATE(reserve);
  MP_OUTPUTS(insolvent);
  static constexpr mp::Noise noise{.on_demand = true};

  MP_FN static State init(const Parameters& p, auto&) { return {p.opening}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real wait = mp::exponential(in);
    const Real claim = mp::exponential(in);
    s.reserve += p.income * wait - claim;
    return s.reserve >= 0 && s.reserve <= p.goal ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto&) {
    return {s.reserve < 0 ? 1.0 : 0.0};
  }
};

MP_EXPORT(Insurer, "insurer");
