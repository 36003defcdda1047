#include "gpu/block_sums.hpp"

#include <manypaths/detail/cuda/block_sums.cuh>

#include "device/cuda/runtime.hpp"

namespace manypaths::test {
namespace {

__global__ void add_amounts(const std::int64_t* amounts, unsigned length, BlockSum* found,
                            unsigned count) {
  extern __shared__ uint4 shared_memory[];
  const mp::detail::BlockSums sums(shared_memory, count);
  for (unsigned i = threadIdx.x; i < length; i += blockDim.x) {
    sums.add<1>({sums.address_of(0)}, i % count, {amounts[i]}, [&](int /*which*/, int sign) {
      atomicAdd(reinterpret_cast<unsigned long long*>(&found[i % count].wraps), sign);
    });
  }
  sums.hand_over([&](unsigned sum, std::int64_t amount) { found[sum].rest = amount; });
}

}  // namespace

std::vector<BlockSum> sum_in_a_block(const std::vector<std::int64_t>& amounts, unsigned count) {
  std::vector<BlockSum> sums(count);
  const Stream stream;
  const auto given = device_array<std::int64_t>(amounts.size());
  const auto found = device_array<BlockSum>(count);
  stream.copy(given.get(), amounts.data(), amounts.size());
  stream.copy(found.get(), sums.data(), count);
  add_amounts<<<1, 512, count * mp::detail::BlockSums::bytes_each, stream.get()>>>(
      given.get(), amounts.size(), found.get(), count);
  check_cuda(cudaGetLastError(), "launch");
  stream.copy(sums.data(), found.get(), count);
  stream.wait();
  return sums;
}

}  // namespace manypaths::test
