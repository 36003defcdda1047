// The SDK's math for a LaneReal. Each lane calls the function for doubles, so the bits match.
#pragma once

#include <manypaths/detail/autodiff/dual_functions.hpp>
#include <manypaths/detail/cpu/lane_real.hpp>
#include <manypaths/detail/model/for_each.hpp>

#define MP_IN_LANES(name, ...) \
  return detail::LaneReal::apply([](auto... each) -> double { return name(each...); }, __VA_ARGS__)
#define MP_LANES_1(name) \
  inline detail::LaneReal name(detail::LaneReal x) { MP_IN_LANES(name, x); }
#define MP_LANES_2(name) \
  inline detail::LaneReal name(detail::LaneReal x, detail::LaneReal y) { MP_IN_LANES(name, x, y); }
#define MP_LANES_3(name)                                                                     \
  inline detail::LaneReal name(detail::LaneReal x, detail::LaneReal y, detail::LaneReal z) { \
    MP_IN_LANES(name, x, y, z);                                                              \
  }

namespace mp {

MP_FOR_EACH(MP_LANES_1, abs, cos, expm1, floor, log, log1p, normal_cdf, normal_quantile, sin, sqrt,
            tanh)
MP_FOR_EACH(MP_LANES_2, max, min, pow)
MP_LANES_3(fma)

#ifdef MP_FUSED
MP_LANES_1(exp)
#else
inline detail::LaneReal exp(detail::LaneReal x) {
  struct Exp {
    double operator()(double power) const { return exp(power); }
    static bool has_shortcut(double power) { return abs(power) < detail::moderate_exp_limit; }
    static double shortcut(double power) { return detail::moderate_exp(power); }
  };
  return detail::LaneReal::apply(Exp{}, x);
}
#endif

inline bool is_nan(detail::LaneReal x) { return x != x; }
inline bool is_finite(detail::LaneReal x) { return abs(x) < infinity; }

namespace detail {

MP_FOR_EACH(MP_LANES_2, cheap_quotient, quotient_by_constant)

inline LaneReal pick(bool condition, LaneReal if_true, LaneReal if_false) {
  return condition ? if_true : if_false;
}
inline LaneReal select(bool condition, LaneReal if_true, LaneReal if_false) {
  return pick(condition, if_true, if_false);
}

namespace generic {

MP_FOR_EACH(MP_LANES_1, acos, asin, atan, cbrt, ceil, cosh, erf, erfc, lgamma, log10, log2, round,
            sinh, tan)
MP_FOR_EACH(MP_LANES_2, atan2, copysign, fmod, hypot, smooth_step)
MP_LANES_3(clamp)

}  // namespace generic
}  // namespace detail
}  // namespace mp

#undef MP_IN_LANES
#undef MP_LANES_1
#undef MP_LANES_2
#undef MP_LANES_3
