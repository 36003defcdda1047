// The instruction sets that a plugin's CPU code is compiled for.
#pragma once

#include <manypaths/abi.h>

// The vector widths to compile, as bits numbered by MP_SIMD_ level. A build for one run names one.
#if !defined(__x86_64__) || defined(__clang__)
#undef MP_VECTOR_LEVELS
#define MP_VECTOR_LEVELS 0
#elif !defined(MP_VECTOR_LEVELS)
#define MP_VECTOR_LEVELS (1 << MP_SIMD_AVX2 | 1 << MP_SIMD_AVX512)
#endif

// These attributes compile a function, and all that it calls, for one instruction set and with the
// given options, which g++ 12 heeds only within one attribute. Jump threading is off, since it
// would copy the inlined step into branches that g++ cannot vectorise. It stays on elsewhere,
// because g++ 12 needs it to simplify a model's && and || before inlining.
#define MP_FLAT_WITH(...) flatten, optimize("no-thread-jumps" __VA_OPT__(, ) __VA_ARGS__)
#define MP_AVX2(...) MP_FLAT_WITH(__VA_ARGS__), target("avx2,fma,bmi2")
#define MP_AVX512(...)       \
  MP_FLAT_WITH(__VA_ARGS__), \
      target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi2,prefer-vector-width=512")

// These options keep a loop over lanes in one piece. g++ would make library calls of its stores of
// constants, and the pieces would not report their vector width; see step_loop.hpp.
#define MP_WHOLE_LOOPS "no-tree-loop-distribution", "no-tree-loop-distribute-patterns"

// These let g++ move independent instructions between those that wait for each other. They slow
// code that is already short of registers.
#define MP_SCHEDULED "schedule-insns", "sched-pressure"

// A build asks for lockstep.hpp with MP_TRY_LOCKSTEP, and gets it only for vector code in float64.
// It is also left out above level 1 of MP_FUSED. There a Real converts to a double implicitly, and
// a LaneReal does not, so one expression could round differently in the two.
#if defined(MP_TRY_LOCKSTEP) && MP_VECTOR_LEVELS >> MP_SIMD_AVX2 != 0 && MP_FUSED + 0 <= 1 && \
    !defined(MP_SINGLE) && !defined(__CUDACC__)
#define MP_LOCKSTEP
#endif

namespace mp::detail {

constexpr bool has_vector_level(int level) { return (MP_VECTOR_LEVELS >> level & 1) != 0; }

}  // namespace mp::detail
