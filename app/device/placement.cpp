#include "device/placement.hpp"

#include "core/errors.hpp"
#include "device/cpu/cpu_backend.hpp"
#include "device/cuda/gpu.hpp"
#include "device/jobs.hpp"
#include "model/compiler.hpp"

namespace manypaths {

Resources with_pools(Resources resources, const Plugin& plugin) {
  if (!resources.pools) {
    resources.pools = std::make_shared<Pools>();
  }
  resources.pools->threads.reserve_stacks(plugin.stack_bytes());
  return resources;
}

std::unique_ptr<Backend> choose_backend(const Workload& work, const Resources& resources,
                                        std::string& obstacle) {
  // The CPU ignores the block size, but a script should not find out only on a GPU that no kernel
  // can have it.
  constexpr unsigned largest_block = 1024;
  if (resources.block_size > largest_block) {
    refuse("--block-size is {}, but no GPU runs more than {} threads a block", resources.block_size,
           largest_block);
  }
  if (resources.kind != BackendKind::cpu) {
    obstacle = gpu_obstacle(work.programs[0].plugin, resources);
    try {
      if (obstacle.empty()) {
        return make_cuda_backend(work, resources);
      }
    } catch (const BuildError& error) {
      if (resources.kind == BackendKind::cuda) {
        throw;
      }
      obstacle = error.what();
    }
    if (resources.kind == BackendKind::cuda) {
      refuse("--backend cuda needs a GPU, but {}; use --backend cpu", obstacle);
    }
  }
  return make_cpu_backend(work, resources);
}

}  // namespace manypaths
