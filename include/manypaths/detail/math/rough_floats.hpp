// Quick approximations in float32. Their bits are not the same everywhere, so they only
// settle comparisons that have a margin.
#pragma once

#include <manypaths/math/basic.hpp>

namespace mp::detail {

// log2(x) for a normal x, within 2^-22 or 2 ulp, whichever is more.
MP_FN float quick_log2(float x) {
#ifdef __CUDA_ARCH__
  float logarithm = 0;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(x));
  return logarithm;
#else
  // x = 2^k m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
  constexpr std::uint32_t sqrt_half = 0x3f3504f3;
  const std::int32_t k = static_cast<std::int32_t>(float_bits(x) - sqrt_half) >> 23;
  const float m = float_from_bits(float_bits(x) - (static_cast<std::uint32_t>(k) << 23));
  const float s = (m - 1) / (m + 1);
  const float square = s * s;
  const float series = 1 + square * (1.0F / 3 + square * (1.0F / 5 + square * (1.0F / 7)));
  return static_cast<float>(k) + 2.88539008F * s * series;
#endif
}

#ifdef __CUDACC__
// 2^x within 2 ulp, unless it underflows.
MP_DEVICE float quick_exp2(float x) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

// -Phi^-1((word + 1/2) / 2^32) for a word from 2^15 to 2^31, within 2e-6. After Giles (2012), it is
// 1 - 2 p times a polynomial in log(4 p (1 - p)).
MP_DEVICE float rough_tail_quantile(std::uint32_t word) {
  constexpr float terms[] = {3.9363437e-13F, 1.5195714e-12F, -1.0495199e-10F, -1.0931417e-09F,
                             2.9415306e-09F, 1.6083955e-07F, 2.106352e-06F,   1.387161e-05F,
                             -7.938597e-05F, -0.0048746215F, -0.20667164F,    3.0009174F};
  const float twice = fma_float(static_cast<float>(word), 0x1p-31F, 0x1p-32F);
  const float x = quick_log2(twice * (2 - twice)) + 7.5F;
  float sum = terms[0];
  MP_UNROLL
  for (unsigned i = 1; i < sizeof terms / sizeof terms[0]; ++i) {
    sum = fma_float(sum, x, terms[i]);
  }
  return sum * (1 - twice);
}
#endif

}  // namespace mp::detail
