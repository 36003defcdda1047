// Ends in every way that a path can: by chance it stops, and chosen paths fail.
#include <manypaths/model.hpp>

template <class Real>
struct Endings {
  MP_PARAMETERS((hazard, 0.01, mp::probability, "chance to stop at each step"),
                (says_failed, -1, mp::any, "this path's step 10 returns mp::failed"),
                (goes_nan, -1, mp::any, "this path's state is NaN from step 10"),
                (bad_output, -1, mp::any, "this path has an infinite output"));
  MP_STATE(x);
  MP_OUTPUTS(x, steps, stopped);
  static constexpr mp::Noise noise{.brownian = 1, .uniforms = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Real path_at_step_10 = in.step() == 9 ? static_cast<int>(in.path()) : -2;
    s.x += path_at_step_10 == p.goes_nan ? mp::not_a_number() : in.dw(0);
    if (path_at_step_10 == p.says_failed) {
      return mp::failed;
    }
    return in.uniform(0) < p.hazard ? mp::stopped : mp::running;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    return {static_cast<int>(at.path()) == p.bad_output ? mp::infinity : s.x,
            static_cast<double>(at.step()), at.stopped() ? 1.0 : 0.0};
  }
};

MP_EXPORT(Endings, "endings");
