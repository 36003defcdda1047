// The functions of a Jet, which take their slopes from the rules for a Dual.
#pragma once

// First, so that the other headers' templates see its functions.
#include <manypaths/detail/autodiff/jet.hpp>
// The rules.
#include <manypaths/detail/autodiff/dual_functions.hpp>

namespace mp {
namespace detail {

// A slope that is infinite or undefined, as of sqrt at 0, becomes this one. A later factor of 0
// then gives 0, as it does going forwards, and a derivative that is still beyond
// `steepest_derivative` counts as not finite.
inline constexpr double steepest_slope = 0x1p400;
inline constexpr double steepest_derivative = 0x1p300;

MP_FN Jet with_slope(Dual result, const Jet& x) {
  return Jet(result.value).plus(x, is_finite(result.slope) ? result.slope : steepest_slope);
}

}  // namespace detail

#define MP_JET_OF_ONE(name) \
  MP_FN Jet name(const Jet& x) { return mp::detail::with_slope(name(Dual(x.value, 1)), x); }
#define MP_JET_OF_TWO(name)                                                         \
  MP_FN Jet name(const Jet& x, const Jet& y) {                                      \
    return mp::detail::with_slope(name(Dual(x.value, 1), Dual(y.value)), x)         \
        .plus(mp::detail::with_slope(name(Dual(x.value), Dual(y.value, 1)), y), 1); \
  }

MP_JET_OF_ONE(abs)
MP_JET_OF_ONE(cos)
MP_JET_OF_ONE(exp)
MP_JET_OF_ONE(expm1)
MP_JET_OF_ONE(log)
MP_JET_OF_ONE(log1p)
MP_JET_OF_ONE(normal_cdf)
MP_JET_OF_ONE(normal_quantile)
MP_JET_OF_ONE(sin)
MP_JET_OF_ONE(sqrt)
MP_JET_OF_ONE(tanh)
MP_JET_OF_TWO(pow)

namespace detail::generic {

MP_FN Jet ceil(const Jet& x) { return ceil(x.value); }
MP_FN Jet round(const Jet& x) { return round(x.value); }

MP_JET_OF_ONE(acos)
MP_JET_OF_ONE(asin)
MP_JET_OF_ONE(atan)
MP_JET_OF_ONE(cbrt)
MP_JET_OF_ONE(cosh)
MP_JET_OF_ONE(erf)
MP_JET_OF_ONE(erfc)
MP_JET_OF_ONE(lgamma)
MP_JET_OF_ONE(log10)
MP_JET_OF_ONE(log2)
MP_JET_OF_ONE(log_gamma)
MP_JET_OF_ONE(sinh)
MP_JET_OF_ONE(stirling_error)
MP_JET_OF_ONE(tan)
MP_JET_OF_TWO(atan2)
MP_JET_OF_TWO(copysign)
MP_JET_OF_TWO(fmod)
MP_JET_OF_TWO(hypot)

}  // namespace detail::generic
}  // namespace mp
