// The tree of stats/moments.hpp on the GPU: a warp to a leaf, then the block, then the grid.

#include "core/numbers.hpp"
#include "device/cuda/kernels.hpp"

namespace manypaths {
namespace {

constexpr unsigned block_leaves = 4;
constexpr unsigned whole_warp = 0xffffffff;

// Every lane returns the leaf's moments: the operations commute, so exchanging partners gives each
// lane the bits of lane 0. `for_each_value` visits this lane's values in order.
template <bool AllFinite>
__device__ __forceinline__ Moments reduce_in_warp(const auto& for_each_value) {
  const auto fold = [](double* lane, const auto& operation) {
    for (int half = leaf_lanes / 2; half > 0; half /= 2) {
      *lane = operation(*lane, __shfl_xor_sync(whole_warp, *lane, half));
    }
  };
  LeafSums<1, AllFinite> sums;
  for_each_value([&](WeightedValue item) { sums.add_value(0, item.value, item.weight); });
  sums.fold_values(fold);
  const double centre = sums.centre();
  for_each_value(
      [&](WeightedValue item) { sums.add_deviation(0, item.value, item.weight, centre); });
  return sums.fold_deviations(fold);
}

// The usual leaf is read once, into registers, and taken to be finite until its result says
// otherwise. Any other is worked out again for the second pass.
__device__ Moments reduce_leaf_in_warp(const Series& series, std::uint64_t first,
                                       const Reduction& reduction) {
  const unsigned lane = threadIdx.x % leaf_lanes;
  if (first >= reduction.paths) {
    return {};
  }
  const std::uint64_t end_of_leaf = series.items(
      first + reduction.leaf < reduction.paths ? first + reduction.leaf : reduction.paths);
  const std::uint64_t begin =
      first / series.group > series.begin ? first / series.group : series.begin;
  const std::uint64_t end = end_of_leaf < series.end ? end_of_leaf : series.end;
  if (begin >= end) {
    return {};
  }
  if (series.is_plain() && end - begin == leaf_paths) {
    constexpr int count = leaf_paths / leaf_lanes;
    double values[count];
    MP_UNROLL
    for (int i = 0; i < count; ++i) {
      values[i] = __ldcs(series.a + begin + i * leaf_lanes + lane);
    }
    const Moments moments = reduce_in_warp<true>([&](const auto& add) {
      MP_UNROLL
      for (int i = 0; i < count; ++i) {
        add(WeightedValue{values[i]});
      }
    });
    if (mp::is_finite(moments.squares)) {
      return moments;
    }
  }
  return reduce_in_warp<false>([&](const auto& add) {
    for (std::uint64_t item = begin + lane; item < end; item += leaf_lanes) {
      add(series[item]);
    }
  });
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

__global__ void reduce_blocks(const Reduction reduction, Moments* subtrees) {
  __shared__ double storage[block_leaves * sizeof(Moments) / sizeof(double)];
  auto* leaves = reinterpret_cast<Moments*>(storage);
  const unsigned warp = threadIdx.x / leaf_lanes;
  const Series series = reduction.series[blockIdx.x];
  const Moments leaf = reduce_leaf_in_warp(
      series, (std::uint64_t{blockIdx.y} * block_leaves + warp) * reduction.leaf, reduction);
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

}  // namespace

std::uint64_t Reduction::blocks() const { return divide_up(paths, block_leaves * leaf); }

cudaError_t load_reduction_kernels() { return load_kernels(reduce_blocks, reduce_grid); }

cudaError_t queue_reduction(const Reduction& reduction, Moments* subtrees, Moments* roots,
                            cudaStream_t stream) {
  const std::uint64_t blocks = reduction.blocks();
  reduce_blocks<<<dim3(reduction.series_count, blocks), block_leaves * leaf_lanes, 0, stream>>>(
      reduction, subtrees);
  const unsigned threads = blocks > 512 ? 512 : blocks > 64 ? 128 : 32;
  reduce_grid<<<reduction.series_count, threads, 0, stream>>>(subtrees, blocks, roots);
  return cudaGetLastError();
}

}  // namespace manypaths
