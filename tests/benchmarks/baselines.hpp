// What manypaths is measured against. Each returns the seconds that it took to fill `results` with
// one number a path.
#pragma once

#include <cstdint>
#include <vector>

namespace manypaths::benchmark {

// One core: mt19937_64 and std::normal_distribution, at -O3 -march=native.
template <class Model>
double naive_loop(std::vector<double>& results);

enum class GpuBaseline : std::uint8_t {
  textbook,         // the step behind a device function pointer, with the state copied in and out
  inlined_global,   // the step inlined, curand_normal2_double, parameters in global memory
  inlined_constant  // the same with parameters in the constant bank
};

// The kernel alone is timed.
template <class Model>
double hand_written_kernel(GpuBaseline baseline, std::vector<double>& results);

}  // namespace manypaths::benchmark
