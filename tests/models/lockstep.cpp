// A step with a long loop, and all else that lanes in lockstep have to get right.
#include <manypaths/model.hpp>

template <class Real>
struct LongLoop {
  MP_PARAMETERS((terms, 40, mp::whole_between(0, 2000), "of the long loop"),
                (ways, 2, mp::whole_between(1, 40), "that the paths take at one branch"),
                (scale, 1, mp::any, "of the arguments"), (edge, 1e9, mp::any, "that stops a path"),
                (cliff, 1e9, mp::any, "that fails it"));
  MP_TABLES((curve, "x", 1, "read at each path's own place"));
  MP_STATE(x, sum, chosen, shared, value[7]);
  static constexpr mp::Noise noise{.brownian = 2, .uniforms = 1};

  struct Prepared {
    Real weight[2000];
    int count;
  };
  static Prepared prepare_step(const Parameters& p, auto& at) {
    Prepared w{{}, static_cast<int>(p.terms)};
    for (int i = 0; i < 2000; ++i) {
      w.weight[i] = mp::sin(i + at.time());
    }
    return w;
  }

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static Real finite(Real x) { return mp::is_finite(x) ? x : 7; }

  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const Prepared& w = in.prepared();
    s.x += in.dw(0);
    const Real x = p.scale * s.x;
    const Real y = in.normal(1);
    Real sum = 0;
    for (int i = 0; i < w.count; ++i) {
      sum += w.weight[i] / (1 + mp::exp(-w.weight[i] * x));
    }
    s.sum -= sum * in.table(curve, s.x);
    s.chosen += w.weight[static_cast<int>(p.ways * in.uniform(0))];
    s.shared = in.table(curve, p.scale * in.time()) - mp::cos(p.scale);

    const Real size = mp::abs(y) + 0.1;
    const Real share = mp::tanh(y) / 2;
    s.value[0] += mp::log(size) + mp::log1p(size) + mp::log2(size) + mp::log10(size);
    s.value[1] += mp::sqrt(size) + mp::cbrt(y) + mp::pow(size, y) + mp::hypot(x, y);
    s.value[2] += mp::sin(y) + mp::tan(y) + mp::asin(share) + mp::acos(share) + mp::atan(x) +
                  mp::atan2(y, x) + mp::sinh(y) + mp::cosh(y);
    s.value[3] += mp::erf(y) + mp::erfc(y) + mp::lgamma(size) + mp::normal_cdf(x) +
                  mp::normal_quantile(0.5 + share) + mp::normal_log_density(y, s.x, size);
    s.value[4] += mp::floor(x) + mp::ceil(y) + mp::round(y) + mp::fmod(x, size);
    s.value[5] += mp::max(x, y) + mp::min(y, 0) + mp::clamp(x, -1, size) + mp::copysign(1, y) +
                  mp::smooth_step(y, 0.5) + mp::fma(x, y, 1);
    s.value[6] = finite(mp::exp(x)) + mp::expm1(-y);
    if (s.x < -p.cliff) {
      in.fail();
    }
    return s.x > p.edge ? mp::stopped : mp::running;
  }
};

MP_EXPORT(LongLoop, "lockstep");
