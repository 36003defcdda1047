// Euler steps of dx = (a + b x + c x^3) dt + sqrt(2 D) dW, which are observed with normal errors
// and have x as their score. With dt = 1 and c = 0 it is a linear Gaussian model.
#include <manypaths/model.hpp>

template <class Real>
struct EulerChain {
  MP_PARAMETERS((a, 0, mp::any, "constant drift"), (b, -0.1, mp::any, "linear drift"),
                (c, 0, mp::any, "cubic drift"), (diffusion, 0.5, mp::non_negative, "D"),
                (start, 0, mp::any, "mean of x at time 0"),
                (start_sd, 0, mp::non_negative, "its spread"),
                (lower, -1e30, mp::any, "a path stops at or below this"),
                (upper, 1e30, mp::any, "and fails at or above this"),
                (error_sd, 0.5, mp::positive, "of an observation"),
                (error_bound, 1e30, mp::positive, "beyond which an error is impossible"),
                (grain, 0, mp::non_negative, "the score is rounded down to a multiple of this"));
  MP_STATE(x);
  MP_OUTPUTS(x, time);
  MP_DATA(y, z);
  static constexpr mp::Noise noise{.brownian = 1, .on_demand = true};

  struct Constants {
    Parameters p;
    Real spread;
  };

  static Constants prepare(const Parameters& p, double dt) {
    return {p, mp::sqrt(2 * p.diffusion * dt)};
  }

  MP_FN static State init(const Constants& c, auto& in) {
    return {c.p.start + c.p.start_sd * mp::normal(in)};
  }

  MP_FN static mp::Status step(State& s, const Constants& c, auto& in) {
    s.x += (c.p.a + (c.p.b + c.p.c * s.x * s.x) * s.x) * in.dt() + c.spread * in.normal(0);
    return s.x >= c.p.upper ? mp::failed : s.x > c.p.lower ? mp::running : mp::stopped;
  }

  MP_FN static Outputs observe(const State& s, const Constants&, auto& at) {
    return {s.x, at.time()};
  }

  // It allows for a missing z, but not for a missing y.
  MP_FN static Real log_likelihood(const State& s, const Constants& c, const Data& data, auto&) {
    const Real of_y = mp::normal_log_density(data.y, s.x, c.p.error_sd);
    const Real of_z =
        mp::is_nan(data.z) ? Real{0} : mp::normal_log_density(data.z, s.x, c.p.error_sd);
    return mp::abs(data.y - s.x) > c.p.error_bound ? Real{-mp::infinity} : of_y + of_z;
  }

  MP_FN static Real score(const State& s, const Constants& c, auto&) {
    return c.p.grain > 0 ? c.p.grain * mp::floor(s.x / c.p.grain) : s.x;
  }
};

MP_EXPORT(EulerChain, "euler_chain");
