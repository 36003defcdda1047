// The ways in which hand-written kernels draw random numbers. Each gives normals and words in
// fours.
#pragma once

#include <curand_kernel.h>

#include "benchmarks/baselines.hpp"
#include "benchmarks/timed_kernel.cuh"

namespace manypaths::benchmark {

// CUDA's own functions, in the precision of their argument.
struct StandardMath {
  __device__ static auto exp(auto x) { return ::exp(x); }
  __device__ static auto sqrt(auto x) { return ::sqrt(x); }
  __device__ static float log(float x) { return logf(x); }
};

struct PhiloxDouble : StandardMath {
  __device__ PhiloxDouble() { curand_init(1, own_path(), 0, &state); }

  __device__ uint4 words() { return curand4(&state); }
  struct Four {
    double x, y, z, w;
  };
  __device__ Four normals() {
    const double2 first = curand_normal2_double(&state);
    const double2 second = curand_normal2_double(&state);
    return {first.x, first.y, second.x, second.y};
  }

  curandStatePhilox4_32_10_t state;
};

struct PhiloxFloat : PhiloxDouble {
  __device__ float4 normals() { return curand_normal4(&state); }
};

// XORWOW's own subsequences take long to reach, so each path has a seed instead.
struct XorwowFloat : StandardMath {
  __device__ XorwowFloat() { curand_init(0x9e3779b97f4a7c15 * (own_path() + 1), 0, 0, &state); }

  __device__ unsigned word() { return curand(&state); }
  __device__ uint4 words() { return {word(), word(), word(), word()}; }
  __device__ float4 normals() {
    const float2 first = curand_normal2(&state);
    const float2 second = curand_normal2(&state);
    return {first.x, first.y, second.x, second.y};
  }

  curandStateXORWOW_t state;
};

// Philox without cuRAND's state, and the special-function unit for Box-Muller and all float32 math.
struct Intrinsics {
  __device__ static double exp(double x) { return ::exp(x); }
  __device__ static double sqrt(double x) { return ::sqrt(x); }
  __device__ static float exp(float x) { return __expf(x); }
  __device__ static float log(float x) { return __logf(x); }
  __device__ static float sqrt(float x) {
    float root = 0;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
  }

  __device__ static float2 box_muller(unsigned first, unsigned second) {
    constexpr float minus_two_ln2 = -1.38629436F;
    const float radius = sqrt(minus_two_ln2 * __log2f(to_uniform(first)));
    const float angle = static_cast<float>(static_cast<int>(second)) * (3.14159265F * 0x1p-31F);
    return {radius * __sinf(angle), radius * __cosf(angle)};
  }

  __device__ static float to_uniform(unsigned word) {
    return static_cast<float>(word) * 0x1p-32F + 0x1p-33F;
  }

  __device__ uint4 words() { return curand_Philox4x32_10({blocks++, 0, own_path(), 0}, {1, 0}); }
  __device__ float4 normals() {
    const uint4 bits = words();
    const float2 first = box_muller(bits.x, bits.y);
    const float2 second = box_muller(bits.z, bits.w);
    return {first.x, first.y, second.x, second.y};
  }

  unsigned blocks = 0;
};

// Gives run.operator()<Source>() for the source of this kind.
double with_source(Noise noise, const auto& run) {
  switch (noise) {
    case Noise::philox_double:
      return run.template operator()<PhiloxDouble>();
    case Noise::philox_float:
      return run.template operator()<PhiloxFloat>();
    case Noise::xorwow_float:
      return run.template operator()<XorwowFloat>();
    case Noise::intrinsics:
      break;
  }
  return run.template operator()<Intrinsics>();
}

template <class Number>
__device__ __forceinline__ void unpack(const auto& four, Number* numbers) {
  numbers[0] = four.x;
  numbers[1] = four.y;
  numbers[2] = four.z;
  numbers[3] = four.w;
}

}  // namespace manypaths::benchmark
