// Keeps every math function's value, over ordinary, extreme and special arguments in any precision.
#include <manypaths/model.hpp>

template <class Real>
struct SingleMath {
  MP_PARAMETERS();
  MP_STATE(value[16]);
  static constexpr mp::Noise noise{.brownian = 2, .uniforms = 2};

  MP_FN static Real argument(Real normal, Real kind) {
    const Real extreme = normal * mp::exp(1000 * kind - 105);
    const Real special = kind < 0.28 ? mp::floor(2 * normal) : normal * 0;
    const Real unusual = kind < 0.2 ? extreme : special;
    return kind < 0.3 ? unusual : normal;
  }

  MP_FN static State init(const Parameters&, auto&) { return {}; }

  // The first steps' arguments of exp are small in a whole warp, and the later ones are not.
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real x = argument(in.normal(0), in.uniform(0));
    const Real y = argument(in.normal(1), in.uniform(1));
    const Real values[] = {mp::exp(40 * x),
                           mp::expm1(x),
                           mp::log(x),
                           mp::log1p(x),
                           mp::pow(x, y),
                           mp::sin(x),
                           mp::cos(1000 * x),
                           mp::tanh(x),
                           mp::sqrt(x),
                           mp::min(x, y),
                           mp::max(x, y),
                           mp::abs(x) / y,
                           mp::normal_cdf(4 * x),
                           mp::normal_quantile(x),
                           mp::fma(x, y, 0.1),
                           s.value[15] + mp::exp(in.normal(0) * in.time() / 4)};
    MP_UNROLL
    for (int i = 0; i < 16; ++i) {
      const Real stand_in = mp::is_nan(values[i]) ? 7 : 9;
      s.value[i] = mp::is_finite(values[i]) ? values[i] : stand_in;
    }
  }
};

MP_EXPORT(SingleMath, "single_math");
