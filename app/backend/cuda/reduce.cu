// The tree of stats/moments.hpp on the GPU: a warp to a leaf, then the block, then the grid.
#include <algorithm>

#include "backend/cuda/kernels.hpp"
#include "core/numbers.hpp"

namespace manypaths {
namespace {

constexpr unsigned block_leaves = 4;
constexpr unsigned whole_warp = 0xffffffff;

// Every lane returns the leaf's moments: the operations commute, so exchanging partners gives each
// lane the bits of lane 0.
__device__ Moments reduce_leaf_in_warp(const double* column, std::uint64_t first,
                                       std::uint64_t paths) {
  double values[leaf_paths / leaf_lanes];
  MP_UNROLL
  for (int i = 0; i < leaf_paths / leaf_lanes; ++i) {
    const std::uint64_t index = first + i * leaf_lanes + threadIdx.x % leaf_lanes;
    values[i] = index < paths ? column[index] : mp::not_a_number();
  }
  const auto fold = [](double* lane, const auto& operation) {
    for (int half = leaf_lanes / 2; half > 0; half /= 2) {
      *lane = operation(*lane, __shfl_xor_sync(whole_warp, *lane, half));
    }
  };
  LeafSums<1> sums;
  MP_UNROLL
  for (const double value : values) {
    sums.add_value(0, value);
  }
  sums.fold_values(fold);
  const double centre = sums.centre();
  MP_UNROLL
  for (const double value : values) {
    sums.add_deviation(0, value, centre);
  }
  return sums.fold_deviations(fold);
}

// The whole block merges `count` neighbouring subtrees into the first.
__device__ void merge_in_block(Moments* subtrees, std::uint64_t count) {
  for (std::uint64_t gap = 1; gap < count; gap *= 2) {
    __syncthreads();
    for (std::uint64_t i = 2 * gap * threadIdx.x; i + gap < count; i += 2 * gap * blockDim.x) {
      subtrees[i] = merge(subtrees[i], subtrees[i + gap]);
    }
  }
}

__global__ void reduce_blocks(const double* const* columns, std::uint64_t paths,
                              Moments* subtrees) {
  __shared__ double storage[block_leaves * sizeof(Moments) / sizeof(double)];
  auto* leaves = reinterpret_cast<Moments*>(storage);
  const unsigned warp = threadIdx.x / leaf_lanes;
  const Moments leaf = reduce_leaf_in_warp(
      columns[blockIdx.x], (std::uint64_t{blockIdx.y} * block_leaves + warp) * leaf_paths, paths);
  if (threadIdx.x % leaf_lanes == 0) {
    leaves[warp] = leaf;
  }
  merge_in_block(leaves, block_leaves);
  if (threadIdx.x == 0) {
    subtrees[std::uint64_t{blockIdx.x} * gridDim.y + blockIdx.y] = leaves[0];
  }
}

__global__ void reduce_grid(Moments* subtrees, std::uint64_t count, Moments* roots) {
  Moments* own = subtrees + blockIdx.x * count;
  merge_in_block(own, count);
  if (threadIdx.x == 0) {
    roots[blockIdx.x] = own[0];
  }
}

__device__ void add_from_warp(std::uint64_t* total, unsigned long long value) {
  for (int half = leaf_lanes / 2; half > 0; half /= 2) {
    value += __shfl_xor_sync(whole_warp, value, half);
  }
  if (threadIdx.x % leaf_lanes == 0 && value != 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(total), value);
  }
}

__global__ void count_endings(const mp_job job, Tally* tally) {
  Tally own;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < job.paths;
       i += gridDim.x * blockDim.x) {
    own.stopped += job.status[i] == MP_STOPPED ? 1 : 0;
    own.failed += job.status[i] == MP_FAILED ? 1 : 0;
    own.path_steps += job.steps_taken[i];
  }
  add_from_warp(&tally->stopped, own.stopped);
  add_from_warp(&tally->failed, own.failed);
  add_from_warp(&tally->path_steps, own.path_steps);
}

}  // namespace

cudaError_t queue_tally(const mp_job& job, Tally* tally, cudaStream_t stream) {
  if (const cudaError_t code = cudaMemsetAsync(tally, 0, sizeof *tally, stream);
      code != cudaSuccess) {
    return code;
  }
  constexpr unsigned block = 256;
  const auto blocks = std::min<std::uint64_t>(256, divide_up(job.paths, block));
  count_endings<<<blocks, block, 0, stream>>>(job, tally);
  return cudaGetLastError();
}

std::uint64_t reduction_blocks(std::uint64_t paths) {
  return divide_up(paths, std::uint64_t{block_leaves} * leaf_paths);
}

cudaError_t queue_reduction(const double* const* columns, unsigned column_count,
                            std::uint64_t paths, Moments* subtrees, Moments* roots,
                            cudaStream_t stream) {
  const std::uint64_t blocks = reduction_blocks(paths);
  reduce_blocks<<<dim3(column_count, blocks), block_leaves * leaf_lanes, 0, stream>>>(
      columns, paths, subtrees);
  reduce_grid<<<column_count, 128, 0, stream>>>(subtrees, blocks, roots);
  return cudaGetLastError();
}

}  // namespace manypaths
