// Interactions on the GPU: a block is the team of one island. device/team.hpp has the contract.
#pragma once

#include "device/cuda/kernels.hpp"
#include "device/interaction.hpp"

namespace manypaths {

struct BlockTeam {
  static constexpr unsigned all_lanes = 0xffffffff;

  MP_DEVICE static void each(std::uint32_t count, const auto& work) {
    for (std::uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
      work(i);
    }
    __syncthreads();
  }

  MP_DEVICE static void once(const auto& work) {
    if (threadIdx.x == 0) {
      work();
    }
  }

  MP_DEVICE static std::int64_t fold(std::uint32_t count, std::int64_t neutral, const auto& term,
                                     const auto& join) {
    return join_lanes(count, neutral, term, join);
  }

  MP_DEVICE static double sum(std::uint32_t count, const auto& term) {
    return join_lanes(count, 0.0, term, [](double a, double b) { return a + b; });
  }

  MP_DEVICE static std::int64_t scan(std::uint32_t count, const auto& term, std::int64_t* sums) {
    __shared__ std::int64_t warps[warp_lanes];
    const unsigned lane = threadIdx.x % warp_lanes;
    const auto scan_warp = [&](std::int64_t sum) {
      for (unsigned gap = 1; gap < warp_lanes; gap *= 2) {
        const std::int64_t earlier = __shfl_up_sync(all_lanes, sum, gap);
        sum += lane >= gap ? earlier : 0;
      }
      return sum;
    };
    std::int64_t before = 0;
    for (std::uint32_t first = 0; first < count; first += blockDim.x) {
      const std::uint32_t i = first + threadIdx.x;
      const std::int64_t within = scan_warp(i < count ? std::int64_t{term(i)} : 0);
      if (lane == warp_lanes - 1) {
        warps[threadIdx.x / warp_lanes] = within;
      }
      __syncthreads();
      const std::int64_t own = lane < blockDim.x / warp_lanes ? warps[lane] : 0;
      const std::int64_t over_warps = scan_warp(own);
      const std::int64_t earlier =
          __shfl_sync(all_lanes, over_warps - own, threadIdx.x / warp_lanes);
      if (i < count) {
        sums[i] = before + earlier + within;
      }
      before += __shfl_sync(all_lanes, over_warps, warp_lanes - 1);
      __syncthreads();
    }
    return before;
  }

  // The operations commute, so exchanging partners gives each lane the bits of lane 0.
  template <class Number>
  MP_DEVICE static Number join_lanes(std::uint32_t count, Number neutral, const auto& term,
                                     const auto& join) {
    __shared__ Number warps[warp_lanes];
    const auto fold_warp = [&](Number value) {
      for (int half = warp_lanes / 2; half > 0; half /= 2) {
        value = join(value, __shfl_xor_sync(all_lanes, value, half));
      }
      return value;
    };
    Number result = neutral;
#pragma unroll 4
    for (std::uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
      result = join(result, term(i));
    }
    result = fold_warp(result);
    const unsigned lane = threadIdx.x % warp_lanes;
    if (blockDim.x > warp_lanes) {
      if (lane == 0) {
        warps[threadIdx.x / warp_lanes] = result;
      }
      __syncthreads();
      result = fold_warp(lane < blockDim.x / warp_lanes ? warps[lane] : neutral);
    }
    __syncthreads();
    return result;
  }
};

template <class Task>
__global__ void __launch_bounds__(max_team_lanes)
    interact(const __grid_constant__ Task task, const __grid_constant__ mp_job job,
             std::uint64_t island_size, double* scratch) {
  Island island = island_of(job, island_size, blockIdx.y, blockIdx.x);
  island.scratch = scratch + island.entry;
  island.scratch_stride = job.stride;
  task(BlockTeam{}, job, island);
}

template <class Task>
int queue_island_task(const Task& task, const IslandLaunch& launch) {
  const dim3 blocks(divide_up(launch.job.paths, launch.island_size), launch.job.scenarios);
  interact<<<blocks, launch.lanes, 0, static_cast<cudaStream_t>(launch.stream)>>>(
      task, launch.job, launch.island_size, launch.scratch);
  return cudaGetLastError();
}

}  // namespace manypaths
