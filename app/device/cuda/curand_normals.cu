#include <curand_kernel.h>

#include "core/numbers.hpp"
#include "device/cuda/curand_draws.hpp"
#include "device/cuda/kernels.hpp"

namespace manypaths {
namespace {

__global__ void fill_normals(const mp_job job, std::uint32_t normals_per_step, double* normals) {
  const std::uint64_t i = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const std::uint64_t index = blockIdx.y * job.scenario_stride + i;
  if (i < job.paths && (job.start == MP_START_INIT || job.status[index] == MP_RUNNING)) {
    draw_curand_normals(job.seed, job.first_path + blockIdx.y * job.scenario_path_step + i,
                        job.first_step * normals_per_step,
                        (job.end_step - job.first_step) * normals_per_step, normals + index,
                        job.stride);
  }
}

}  // namespace

cudaError_t queue_curand_normals(const mp_job& job, std::uint32_t normals_per_step, double* normals,
                                 cudaStream_t stream) {
  constexpr unsigned block = 128;
  fill_normals<<<dim3(divide_up(job.paths, block), job.scenarios), block, 0, stream>>>(
      job, normals_per_step, normals);
  return cudaGetLastError();
}

}  // namespace manypaths
