// Takes the SDK's place, so that a model's unchanged source compiles into its twin: a program that
// wraps the same step as an expert would by hand, in a kernel under nvcc and a scalar loop under
// g++. It has only what the benchmark's models use, and it checks nothing within a path.
//
// Usage: TWIN STEPS SECONDS, in a folder that holds each of the model's tables as NAME.npy.
#pragma once

#include "declarations.hpp"
#include "samplers.hpp"
#include "timing.hpp"

#ifdef __CUDACC__
#include "gpu_launch.cuh"
#else
#include "cpu_loop.hpp"
#endif

#define MP_EXPORT(Model, ...)                                        \
  int main(int argc, char** argv) {                                  \
    return twin::report<twin::Simulator<Model<double>>>(argc, argv); \
  }                                                                  \
  static_assert(true)
