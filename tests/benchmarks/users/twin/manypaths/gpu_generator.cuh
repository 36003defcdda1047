// Marsaglia's XORWOW, which is cuRAND's default, with Box-Muller in float32 from intrinsics.
#pragma once

#include <cstdint>

#include "declarations.hpp"

namespace twin {

class GpuGenerator {
 public:
  // SplitMix64 fills the state, which costs far less than skipping ahead to a subsequence.
  MP_FN explicit GpuGenerator(std::uint64_t thread) {
    MP_UNROLL
    for (int i = 0; i < 3; ++i) {
      std::uint64_t mixed = (3 * thread + i + 1) * 0x9e3779b97f4a7c15;
      mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
      mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
      mixed ^= mixed >> 31;
      words_[2 * i] = mixed;
      words_[2 * i + 1] = mixed >> 32;
    }
  }

  MP_FN double uniform() { return next() * 0x1p-32 + 0x1p-33; }
  MP_FN double exponential() { return -log(uniform()); }
  MP_FN double normal() { return normal_pair().x; }

  MP_FN float2 normal_pair() {
    const float square = fabsf(1.3862944F * __log2f(next() * 0x1p-32F + 0x1p-33F));
    float radius = 0;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(square));
    const float angle = static_cast<std::int32_t>(next()) * static_cast<float>(mp::pi * 0x1p-31);
    return {radius * __cosf(angle), radius * __sinf(angle)};
  }

 private:
  MP_FN std::uint32_t next() {
    const std::uint32_t oldest = words_[0] ^ words_[0] >> 2, newest = words_[4];
    MP_UNROLL
    for (int i = 0; i < 4; ++i) {
      words_[i] = words_[i + 1];
    }
    words_[4] = newest ^ newest << 4 ^ oldest ^ oldest << 1;
    words_[5] += 362437;
    return words_[4] + words_[5];
  }

  std::uint32_t words_[6];
};

}  // namespace twin
