// The program's own kernels. Each function queues its work on the stream; pointers are the
// device's.
#pragma once

#include <cuda_runtime_api.h>
#include <manypaths/abi.h>

#include <cstdint>

#include "stats/moments.hpp"
#include "stats/tally.hpp"

namespace manypaths {

// Fills normals[step - first_step][slot][path] for the job's steps.
cudaError_t queue_curand_normals(const mp_job& job, std::uint32_t normals_per_step, double* normals,
                                 cudaStream_t stream);

cudaError_t queue_tally(const mp_job& job, Tally* tally, cudaStream_t stream);

// The subtrees that the blocks of queue_reduction leave for each column.
std::uint64_t reduction_blocks(std::uint64_t paths);

// Reduces `paths` values of each column into its root: first within blocks, then over the grid.
cudaError_t queue_reduction(const double* const* columns, unsigned column_count,
                            std::uint64_t paths, Moments* subtrees, Moments* roots,
                            cudaStream_t stream);

}  // namespace manypaths
