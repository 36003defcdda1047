// The kernels that count. Integer sums do not depend on their order, so these may use atomics.
#include <algorithm>

#include "core/numbers.hpp"
#include "device/cuda/kernels.hpp"

namespace manypaths {
namespace {

constexpr unsigned block = 256;
constexpr unsigned histogram_share = 32768;  // values a block

__device__ void add_atomically(std::uint64_t* total, unsigned long long value) {
  if (value != 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(total), value);
  }
}

__device__ void add_from_warp(std::uint64_t* total, unsigned long long value) {
  for (int half = warpSize / 2; half > 0; half /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, half);
  }
  add_atomically(total, threadIdx.x % warpSize == 0 ? value : 0);
}

__global__ void count_endings(const mp_job job, PathCounts* path_counts) {
  PathCounts own;
#pragma unroll 8
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < job.paths;
       i += gridDim.x * blockDim.x) {
    const std::uint64_t index = blockIdx.y * job.scenario_stride + i;
    own.stopped += job.status[index] == MP_STOPPED ? 1 : 0;
    own.failed += job.status[index] == MP_FAILED ? 1 : 0;
    own.path_steps += job.steps_taken[index];
  }
  add_from_warp(&path_counts[blockIdx.y].stopped, own.stopped);
  add_from_warp(&path_counts[blockIdx.y].failed, own.failed);
  add_from_warp(&path_counts[blockIdx.y].path_steps, own.path_steps);
}

__global__ void repeat_ended_paths(const mp_job job, unsigned times, unsigned output_rows,
                                   unsigned state_rows) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const std::uint64_t index = blockIdx.y * job.scenario_stride + i;
  if (i >= job.paths || job.status[index] == MP_RUNNING) {
    return;
  }
  const auto repeat = [&](const double* from, double* to, std::uint64_t time, unsigned rows) {
    for (unsigned row = 0; to != nullptr && row < rows; ++row) {
      to[(time * rows + row) * job.stride + index] = from[row * job.stride + index];
    }
  };
  for (unsigned time = 0; time < times; ++time) {
    const std::uint64_t step = (job.first_step / job.observe_every + 1 + time) * job.observe_every;
    if (static_cast<std::uint64_t>(job.steps_taken[index]) <= step) {
      repeat(job.outputs, job.observed_outputs, time, output_rows);
      repeat(job.state, job.observed_state, time, state_rows);
    }
  }
}

__global__ void count_cells(const HistogramTask* tasks, std::uint64_t paths) {
  __shared__ double edges[max_edges];
  __shared__ unsigned counts[histogram_cells];
  const HistogramTask task = tasks[blockIdx.x];
  const unsigned cells = 2 * task.edge_count + 1;
  for (unsigned i = threadIdx.x; i < cells; i += blockDim.x) {
    counts[i] = 0;
    if (i < task.edge_count) {
      edges[i] = task.edges[i];
    }
  }
  __syncthreads();
  const std::uint64_t first = std::uint64_t{blockIdx.y} * histogram_share;
  for (std::uint64_t i = first + threadIdx.x; i < first + histogram_share && i < paths;
       i += blockDim.x) {
    if (const double value = task.values[i]; mp::is_finite(value)) {
      const std::uint32_t cell = cell_of(value, edges, task.edge_count);
      atomicAdd(&counts[cell], 1U);
      if (task.weights != nullptr) {
        add_weight(task, i, cell,
                   [](std::uint64_t* word, std::uint64_t amount) { add_atomically(word, amount); });
      }
    }
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; i < cells; i += blockDim.x) {
    add_atomically(task.counts + i, counts[i]);
  }
}

}  // namespace

cudaError_t load_counting_kernels() { return load_kernels(count_endings); }

cudaError_t queue_path_counts(const mp_job& job, PathCounts* path_counts, cudaStream_t stream) {
  if (const cudaError_t code =
          cudaMemsetAsync(path_counts, 0, job.scenarios * sizeof *path_counts, stream);
      code != cudaSuccess) {
    return code;
  }
  const auto blocks = std::min<std::uint64_t>(1024, divide_up(job.paths, std::uint64_t{4} * block));
  count_endings<<<dim3(blocks, job.scenarios), block, 0, stream>>>(job, path_counts);
  return cudaGetLastError();
}

cudaError_t queue_ended_paths(const mp_job& job, unsigned times, unsigned output_rows,
                              unsigned state_rows, cudaStream_t stream) {
  repeat_ended_paths<<<dim3(divide_up(job.paths, block), job.scenarios), block, 0, stream>>>(
      job, times, output_rows, state_rows);
  return cudaGetLastError();
}

cudaError_t queue_histograms(const HistogramTask* tasks, unsigned task_count, std::uint64_t paths,
                             cudaStream_t stream) {
  count_cells<<<dim3(task_count, divide_up(paths, histogram_share)), block, 0, stream>>>(tasks,
                                                                                         paths);
  return cudaGetLastError();
}

}  // namespace manypaths
