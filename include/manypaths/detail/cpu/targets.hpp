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

// The attributes of a function that is compiled for each.
// Jump threading turns a model's && and || into plain branches before it is inlined there, which
// g++ 12 needs to vectorise them. After that it would leave branches that cannot become selects.
#define MP_AVX2 flatten, optimize("no-thread-jumps"), target("avx2,fma,bmi2")
#define MP_AVX512                       \
  flatten, optimize("no-thread-jumps"), \
      target("avx512f,avx512dq,avx512vl,avx512bw,fma,bmi2,prefer-vector-width=512")

// A build may ask for lockstep.hpp, which needs vectors and doubles. Above the first level of
// MP_FUSED, a Real converts to a double by itself but not to a LaneReal, so their bits could
// differ.
#if defined(MP_TRY_LOCKSTEP) && MP_VECTOR_LEVELS >> MP_SIMD_AVX2 != 0 && MP_FUSED + 0 <= 1 && \
    !defined(MP_SINGLE) && !defined(__CUDACC__)
#define MP_LOCKSTEP
#endif

namespace mp::detail {

constexpr bool has_vector_level(int level) { return (MP_VECTOR_LEVELS >> level & 1) != 0; }

}  // namespace mp::detail
