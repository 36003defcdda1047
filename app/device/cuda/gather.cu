#include "core/numbers.hpp"
#include "device/cuda/kernels.hpp"

namespace manypaths {
namespace {

__global__ void gather_paths(const Gather gather) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= gather.to.paths) {
    return;
  }
  for (std::uint64_t row = 0; row < gather.state_rows; ++row) {
    gather.copy_number(row, i);
  }
  gather.copy_ending(i);
}

}  // namespace

cudaError_t queue_gather(const Gather& gather, cudaStream_t stream) {
  constexpr unsigned threads = 256;
  gather_paths<<<divide_up(gather.to.paths, threads), threads, 0, stream>>>(gather);
  return cudaGetLastError();
}

}  // namespace manypaths
