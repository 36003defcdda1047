// What manypaths is measured against. Each returns the seconds that it took to fill `results` with
// one number a path.
#pragma once

#include <cstdint>
#include <vector>

namespace manypaths::benchmark {

// One core: mt19937_64 and std::normal_distribution, at -O3 -march=native.
template <class Model>
double naive_loop(std::vector<double>& results);

// Where a hand-written kernel gets its noise; see noise_sources.cuh.
enum class Noise : std::uint8_t { philox_double, philox_float, xorwow_float, intrinsics };

// The kernel alone is timed. Its step is inlined, and its parameters lie in the constant bank.
template <template <class> class Model, class Real>
double hand_written_kernel(Noise noise, std::vector<double>& results);

// The same without noise, and with the parameters in global memory.
template <class Model>
double hand_written_from_global_memory(std::vector<double>& results);

// The step behind a device function pointer, with the state copied in and out.
template <class Model>
double textbook_kernel(std::vector<double>& results);

// These shipped models at their defaults. They give call, infections and count[1].
double hand_written_heston(Noise noise, std::vector<double>& results);
double hand_written_seir(Noise noise, std::vector<double>& results);
double hand_written_reactions(Noise noise, std::vector<double>& results);

}  // namespace manypaths::benchmark
