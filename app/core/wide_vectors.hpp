#pragma once

namespace manypaths {

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void with_avx2(const auto& work) { work(); }

// Runs the work as compiled for AVX2, where the processor has that. It gives the same bits, with
// wider vectors and a fused multiply-add that is no library call.
void with_wide_vectors(const auto& work) {
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
  has_avx2 ? with_avx2(work) : work();
}
#else
// Every 64-bit Arm processor has vectors and a fused multiply-add, so there is nothing to choose.
void with_wide_vectors(const auto& work) { work(); }
#endif

}  // namespace manypaths
