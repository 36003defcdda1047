#include "device/cuda/curand_on_host.hpp"

#include "device/cuda/curand_draws.hpp"
#include "device/cuda/gpu.hpp"

namespace manypaths {

void curand_normals_on_host(std::uint64_t seed, std::uint64_t path, std::uint64_t first,
                            std::uint64_t count, double* normals, std::uint64_t stride) {
  draw_curand_normals(seed, path, first, count, normals, stride);
}

}  // namespace manypaths
