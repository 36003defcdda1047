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
  textbook,  // the step behind a device function pointer, with the state copied in and out
  philox,    // the step inlined, with curand_normal2_double
  xorwow,    // the same on cuRAND's default generator
  ceiling    // the step inlined, with Philox's words only scaled: not a simulation of the model
};

// The kernel alone is timed. Its parameters lie in the constant bank, or else in global memory.
template <class Model>
double hand_written_kernel(GpuBaseline baseline, bool constant_bank, std::vector<double>& results);

// These shipped models at their defaults, on cuRAND's Philox. They give call, infections and
// count[1].
double hand_written_heston(std::vector<double>& results);
double hand_written_seir(std::vector<double>& results);
double hand_written_reactions(std::vector<double>& results);

}  // namespace manypaths::benchmark
