// The normal of a uniform that was drawn on demand, which lies at least 2^-53 from 0 and from 1.
//
// It has the bits of normal_quantile. Under --fused it is p - 1/2 times a polynomial in
// w = -log(4 p (1 - p)), after Giles (2012), which needs no division and is good to 1e-12.
#pragma once

#include <manypaths/math/gaussian.hpp>

namespace mp::detail {

// Within this distance of 1/2, which is 3.3 sigma under --fused and otherwise 6.3, a uniform is
// usual.
inline constexpr double usual_distance = is_fused_build ? 0.499517 : 0.5 - 1e-10;

MP_FN double normal_depth(double p) { return -normal_log(4 * p * (1 - p)); }

// The normal of a usual uniform. Any other gives some finite number.
MP_FN double usual_normal_of(double p) {
  const double q = p - 0.5;
  if constexpr (is_fused_build) {
    return q * central_normal_ratio(normal_depth(p) - 3.125);
  }
  const Ratio size = abs(q) <= 0.425 ? central_quantile(abs(q))
                                     : near_tail_quantile(sqrt(-normal_log(q < 0 ? p : 1 - p)));
  return flip_sign(size.numerator / size.denominator, to_bits(q));
}

MP_FN double any_normal_of(double p) {
  const double q = p - 0.5;
  if constexpr (is_fused_build) {
    return abs(q) <= usual_distance ? usual_normal_of(p)
                                    : q * tail_normal_ratio(sqrt(normal_depth(p)) - 4.25);
  }
  const Ratio size = abs(q) <= 0.425 ? central_quantile(abs(q))
                                     : tail_quantile_of_log(normal_log(q < 0 ? p : 1 - p));
  return flip_sign(size.numerator / size.denominator, to_bits(q));
}

#ifdef __CUDACC__
__device__ __noinline__ inline double outlined_normal_of(double p) { return any_normal_of(p); }
#endif

MP_FN double normal_of(double p) {
#ifdef __CUDA_ARCH__
  const double usual = usual_normal_of(p);
  return MP_USUAL(abs(p - 0.5) <= usual_distance) ? usual : outlined_normal_of(p);
#else
  return any_normal_of(p);
#endif
}

}  // namespace mp::detail
