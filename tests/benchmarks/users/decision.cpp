// Two pools of neurons excite themselves and inhibit each other, until one leads by enough to
// settle a choice. Time is in seconds.
#include <manypaths/model.hpp>

template <class Real>
struct Decision {
  MP_PARAMETERS((tau, 0.1, mp::positive, "time constant"),
                (excitation, 1.6, mp::non_negative, "within a pool"),
                (inhibition, 1.2, mp::non_negative, "between the pools"),
                (evidence, 0.01, mp::any, "for the left choice"),
                (sigma, 0.04, mp::non_negative, "strength of the noise"),
                (threshold, 0.5, mp::positive, "lead that settles the choice"));
  MP_STATE(left, right);
  MP_OUTPUTS(reaction_time, chose_left);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr double horizon = 2;

  MP_FN static State init(const Parameters&, auto&) { return {0.1, 0.1}; }

  MP_FN static Real response(Real input) { return 0.5 * (1 + mp::tanh(input)); }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real to_left = p.excitation * s.left - p.inhibition * s.right + p.evidence;
    const Real to_right = p.excitation * s.right - p.inhibition * s.left - p.evidence;
    s.left += (response(to_left) - s.left) * in.dt() / p.tau + p.sigma / mp::sqrt(p.tau) * in.dw(0);
    s.right +=
        (response(to_right) - s.right) * in.dt() / p.tau + p.sigma / mp::sqrt(p.tau) * in.dw(1);
    return mp::abs(s.left - s.right) < p.threshold ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Parameters&, auto& at) {
    return {.reaction_time = at.time(), .chose_left = s.left > s.right ? 1.0 : 0.0};
  }
};

MP_EXPORT(Decision, "decision");
