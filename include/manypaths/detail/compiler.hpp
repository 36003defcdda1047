// What differs between g++ and nvcc, so that nothing else has to.
#pragma once

// MP_FN marks a function that a path runs, on either back end. MP_OUTLINED_FN is for a long one
// that is called from several places, and takes and returns only numbers.
#ifdef __CUDACC__
#define MP_FN __host__ __device__ __forceinline__
#define MP_DEVICE __device__ __forceinline__
#define MP_OUTLINED_FN __host__ __device__ inline __noinline__
#else
#define MP_FN inline
#define MP_OUTLINED_FN [[gnu::noinline]] inline
#endif

// MP_UNROLL, before a loop of constant length, makes its indices constants. Arrays then stay in
// registers on the GPU, and the CPU's loop over paths can use vectors.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define MP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define MP_UNROLL
#else
#define MP_UNROLL _Pragma("GCC unroll 1024")
#endif

// MP_KEEP_LOOP, before a loop that seldom runs, keeps nvcc from spending code on it.
#ifdef __CUDA_ARCH__
#define MP_KEEP_LOOP _Pragma("unroll 1")
#else
#define MP_KEEP_LOOP
#endif

// The same for g++, which the plugins' flags make eager to unroll.
#ifdef __CUDACC__
#define MP_KEEP_CPU_LOOP
#else
#define MP_KEEP_CPU_LOOP _Pragma("GCC unroll 1")
#endif

// MP_SIDE_BY_SIDE marks a short loop whose turns do not depend on each other. The CPU does them in
// one vector, and the GPU keeps their numbers in registers.
#ifdef __CUDACC__
#define MP_SIDE_BY_SIDE MP_UNROLL
#else
#define MP_SIDE_BY_SIDE _Pragma("omp simd")
#endif

// Marks a condition that nearly always holds.
#define MP_USUAL(condition) (__builtin_expect(static_cast<long>(condition), 1) != 0)

#define MP_STRING(text) MP_STRING_OF(text)
#define MP_STRING_OF(text) #text

#ifdef __FAST_MATH__
#error "manypaths needs IEEE arithmetic: remove -ffast-math or -Ofast"
#endif
