#pragma once

#include <vector>

#include "core/clock.hpp"
#include "device/cuda/runtime.hpp"

namespace manypaths::benchmark {

inline constexpr unsigned block = 256;

__device__ inline unsigned own_path() { return blockIdx.x * block + threadIdx.x; }

// The seconds that kernel(arguments..., results) takes, with a thread for each result.
template <class Kernel, class... Arguments>
double timed(std::vector<double>& results, Kernel kernel, Arguments... arguments) {
  const Stream stream;
  const auto device_results = device_array<double>(results.size());
  const auto blocks = static_cast<unsigned>(results.size() / block);
  const Stopwatch watch;
  kernel<<<blocks, block, 0, stream.get()>>>(arguments..., device_results.get());
  check_cuda(cudaGetLastError(), "launch a baseline");
  stream.wait();
  const double seconds = watch.seconds();
  stream.copy(results.data(), device_results.get(), results.size());
  stream.wait();
  return seconds;
}

}  // namespace manypaths::benchmark
