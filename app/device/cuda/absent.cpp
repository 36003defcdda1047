// The GPU's side of a build without the CUDA toolkit.
#include "core/errors.hpp"
#include "device/cuda/gpu.hpp"

namespace manypaths {
namespace {

constexpr const char* reason = "this program was built without the CUDA toolkit";

}  // namespace

bool built_with_cuda() { return false; }

const GpuList& find_gpus() {
  static const GpuList none{{}, reason};
  return none;
}

void start_gpu(int /*device*/) {}

std::string gpu_obstacle(const Plugin& /*plugin*/, const Resources& /*resources*/) {
  return reason;
}

KernelReport inspect_kernel(const PathProgram& /*program*/, const Resources& /*resources*/) {
  throw InputError(reason);
}

std::unique_ptr<Backend> make_cuda_backend(const Workload& /*work*/,
                                           const Resources& /*resources*/) {
  throw InputError(reason);
}

void curand_normals_on_host(std::uint64_t /*seed*/, std::uint64_t /*path*/, std::uint64_t /*first*/,
                            std::uint64_t /*count*/, double* /*normals*/,
                            std::uint64_t /*stride*/) {
  throw InputError(reason);
}

}  // namespace manypaths
