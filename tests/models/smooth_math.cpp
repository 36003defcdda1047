// Takes a derivative through each function of the SDK that has one, and has an output that a table
// makes jump.
#include <manypaths/model.hpp>

template <class Real>
struct SmoothMath {
  MP_PARAMETERS((a, 0.4, mp::any, "an argument"), (b, 1.3, mp::any, "another"));
  MP_TABLES((curve, "x", 0.7, "scales the first"));
  MP_STATE(x, (recent, mp::Vector<Real, 2>));
  MP_OUTPUTS(total, staircase);
  static constexpr mp::Noise noise{.brownian = 1};

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    s.x = p.a * in.table(curve, 0) + 0.1 * mp::tanh(s.x + in.normal(0));
    if (s.recent.full()) {
      s.recent.pop_front();
    }
    s.recent.push_back(s.x * p.b);
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    const Real x = s.x;
    const Real y = s.recent[0];
    const Real angles = mp::sin(x) + mp::cos(y) + mp::tan(x) + mp::asin(x) + 2 * mp::acos(x) +
                        mp::atan(y) + mp::atan2(y, x) + mp::sinh(x) + mp::cosh(y);
    const Real powers = mp::exp(x) + mp::expm1(y) + mp::log(x) + mp::log1p(y) + mp::log2(x) +
                        mp::log10(y) + mp::sqrt(x) + mp::cbrt(y) + mp::pow(x, y) + mp::pow(y, 2) +
                        mp::hypot(x, y) + mp::fma(x, y, 1) + 1 / y;
    const Real pieces = mp::abs(x - 0.3) + mp::min(x, 0.3) + mp::max(y, x) + mp::clamp(y, x, 0.4) +
                        mp::copysign(x, -y) + mp::fmod(y, p.b) + mp::smooth_step(x - 0.3, y / 9);
    const Real special = mp::erf(x) + mp::erfc(y) + mp::lgamma(x) + mp::normal_cdf(y) +
                         mp::normal_quantile(x) + mp::normal_log_density(x, y, p.b) +
                         mp::poisson_log_density(3, y) + mp::gamma_log_density(x, p.b, y);
    return {angles + powers + pieces + special, mp::floor(40 * x)};
  }
};

MP_EXPORT(SmoothMath, "smooth_math");
