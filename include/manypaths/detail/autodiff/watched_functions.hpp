// The functions of a Watched. Those that can jump report the side that they are on.
#pragma once

// First, so that the other headers' templates see its functions.
#include <manypaths/detail/autodiff/watched.hpp>
// The functions of doubles.
#include <manypaths/detail/autodiff/dual_functions.hpp>

#define MP_WATCHED_OF_ONE(name) \
  inline Watched name(Watched x) { return name(x.value); }
#define MP_WATCHED_OF_TWO(name) \
  inline Watched name(Watched x, Watched y) { return name(x.value, y.value); }

namespace mp {

MP_WATCHED_OF_ONE(abs)
MP_WATCHED_OF_ONE(cos)
MP_WATCHED_OF_ONE(exp)
MP_WATCHED_OF_ONE(expm1)
MP_WATCHED_OF_ONE(log)
MP_WATCHED_OF_ONE(log1p)
MP_WATCHED_OF_ONE(normal_cdf)
MP_WATCHED_OF_ONE(normal_quantile)
MP_WATCHED_OF_ONE(sin)
MP_WATCHED_OF_ONE(sqrt)
MP_WATCHED_OF_ONE(tanh)
MP_WATCHED_OF_TWO(max)
MP_WATCHED_OF_TWO(min)
MP_WATCHED_OF_TWO(pow)

namespace detail::generic {

MP_WATCHED_OF_ONE(acos)
MP_WATCHED_OF_ONE(asin)
MP_WATCHED_OF_ONE(atan)
MP_WATCHED_OF_ONE(cbrt)
MP_WATCHED_OF_ONE(cosh)
MP_WATCHED_OF_ONE(erf)
MP_WATCHED_OF_ONE(erfc)
MP_WATCHED_OF_ONE(lgamma)
MP_WATCHED_OF_ONE(log10)
MP_WATCHED_OF_ONE(log2)
MP_WATCHED_OF_ONE(log_gamma)
MP_WATCHED_OF_ONE(sinh)
MP_WATCHED_OF_ONE(stirling_error)
MP_WATCHED_OF_ONE(tan)
MP_WATCHED_OF_TWO(hypot)

inline Watched ceil(Watched x) { return recorded_whole(ceil(x.value)); }
inline Watched round(Watched x) { return recorded_whole(round(x.value)); }

inline Watched copysign(Watched size, Watched sign) {
  recorded(is_negative(sign.value));
  return copysign(size.value, sign.value);
}

inline Watched fmod(Watched x, Watched y) {
  recorded_whole(floor(abs(x.value / y.value)));
  return fmod(x.value, y.value);
}

inline Watched atan2(Watched y, Watched x) {
  recorded(is_negative(y.value));
  return atan2(y.value, x.value);
}

}  // namespace detail::generic
}  // namespace mp

#undef MP_WATCHED_OF_ONE
#undef MP_WATCHED_OF_TWO
