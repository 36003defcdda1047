// The program's own kernels. Each function queues its work on the stream; pointers are the
// device's.
#pragma once

#include <cuda_runtime_api.h>
#include <manypaths/abi.h>

#include <cstdint>

#include "device/bridge.hpp"
#include "device/gather.hpp"
#include "stats/path_counts.hpp"
#include "stats/series.hpp"

namespace manypaths {

// Fills normals[step - first_step][slot][path] for the job's steps.
cudaError_t queue_curand_normals(const mp_job& job, std::uint32_t normals_per_step, double* normals,
                                 cudaStream_t stream);

// Fills the job's entries for mp_job's block_steps.
cudaError_t queue_bridge(const mp_job& job, const Bridge& bridge, double* offsets,
                         cudaStream_t stream);

// CUDA loads a kernel at its first launch, and meanwhile holds up the other streams. These load the
// usual ones now.
cudaError_t load_counting_kernels();
cudaError_t load_reduction_kernels();
cudaError_t load_bridge_kernels();

template <class... Kernels>
cudaError_t load_kernels(Kernels*... kernels) {
  cudaFuncAttributes attributes{};
  (cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernels)), ...);
  return cudaGetLastError();
}

// One set of counts a scenario.
cudaError_t queue_path_counts(const mp_job& job, PathCounts* path_counts, cudaStream_t stream);

// Copies the outputs and state of each path that has ended into the job's `times` inner
// observations, from its end on.
cudaError_t queue_ended_paths(const mp_job& job, unsigned times, unsigned output_rows,
                              unsigned state_rows, cudaStream_t stream);

cudaError_t queue_gather(const Gather& gather, cudaStream_t stream);

struct Reduction {
  const Series* series;
  unsigned series_count;
  std::uint64_t paths;
  std::uint64_t leaf;  // its paths

  // The subtrees that the blocks leave for each series.
  [[nodiscard]] std::uint64_t blocks() const;
};

// First within blocks, then over the grid.
cudaError_t queue_reduction(const Reduction& reduction, Moments* subtrees, Moments* roots,
                            cudaStream_t stream);

cudaError_t queue_histograms(const HistogramTask* tasks, unsigned task_count, std::uint64_t paths,
                             cudaStream_t stream);

}  // namespace manypaths
