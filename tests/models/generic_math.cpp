// Keeps the values of the functions that are written once for every precision, over ordinary,
// extreme and special arguments.
#include <manypaths/model.hpp>

template <class Real>
struct GenericMath {
  MP_PARAMETERS();
  MP_STATE(value[22]);
  static constexpr mp::Noise noise{.brownian = 2, .uniforms = 2};

  MP_FN static Real argument(Real normal, Real kind) {
    const Real extreme = normal * mp::exp(7500 * kind - 750);
    const Real special = mp::floor(2 * normal) / 2;
    const Real unusual = kind < 0.2 ? +extreme : +special;
    return kind < 0.3 ? +unusual : +normal;
  }

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real x = argument(in.normal(0), in.uniform(0));
    const Real y = argument(in.normal(1), in.uniform(1));
    const Real weights[] = {1, mp::abs(y)};
    const Real values[] = {mp::tan(9 * x),
                           mp::asin(x),
                           mp::acos(x),
                           mp::atan(x),
                           mp::atan2(y, x),
                           mp::sinh(x),
                           mp::cosh(x),
                           mp::erf(x),
                           mp::erfc(3 * x),
                           mp::lgamma(5 * x),
                           mp::cbrt(x),
                           mp::hypot(x, y),
                           mp::log2(x),
                           mp::log10(x),
                           mp::ceil(x),
                           mp::round(x),
                           mp::fmod(x, y),
                           mp::copysign(x, mp::sqrt(y)),
                           mp::clamp(x, y, 1),
                           mp::poisson_log_density(mp::floor(20 * x), 20 * y),
                           mp::weibull_log_density(x, y),
                           mp::categorical_log_density(1, weights)};
    MP_UNROLL
    for (int i = 0; i < 22; ++i) {
      const Real stand_in = mp::is_nan(values[i]) ? 7 : 9;
      s.value[i] = mp::is_finite(values[i]) ? +values[i] : +stand_in;
    }
  }
};

MP_EXPORT(GenericMath, "generic_math");
