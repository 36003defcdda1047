#include <curand_kernel.h>

#include "backend/cuda/curand_draws.hpp"
#include "backend/cuda/kernels.hpp"
#include "core/numbers.hpp"

namespace manypaths {
namespace {

__global__ void fill_normals(const mp_job job, std::uint32_t normals_per_step, double* normals) {
  const std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < job.paths && (job.first_step == 0 || job.status[index] == MP_RUNNING)) {
    draw_curand_normals(job.seed, job.first_path + index, job.first_step * normals_per_step,
                        (job.end_step - job.first_step) * normals_per_step, normals + index,
                        job.stride);
  }
}

}  // namespace

cudaError_t queue_curand_normals(const mp_job& job, std::uint32_t normals_per_step, double* normals,
                                 cudaStream_t stream) {
  constexpr unsigned block = 128;
  fill_normals<<<divide_up(job.paths, block), block, 0, stream>>>(job, normals_per_step, normals);
  return cudaGetLastError();
}

}  // namespace manypaths
