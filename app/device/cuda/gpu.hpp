// All that the rest of the program sees of CUDA. absent.cpp stands in where there is no toolkit.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/backend.hpp"

namespace manypaths {

bool built_with_cuda();

struct Gpu {
  std::string name;
  int major;
  int minor;
  std::uint64_t memory_bytes;
  int multiprocessors;
  int threads_per_multiprocessor;
};

struct GpuList {
  std::vector<Gpu> gpus;
  std::string why_none;
};

const GpuList& find_gpus();

// Why the model cannot run on the chosen GPU; empty if it can.
std::string gpu_obstacle(const Plugin& plugin, const Resources& resources);

struct KernelReport {
  Gpu gpu;
  mp_kernel_info info;

  // The driver sets local memory aside for every thread that the card could hold.
  [[nodiscard]] std::uint64_t reserved_bytes() const {
    return std::uint64_t{info.local_bytes} * gpu.multiprocessors * gpu.threads_per_multiprocessor;
  }
  [[nodiscard]] unsigned active_threads() const { return info.active_blocks * info.block_size; }
};

// These two need a GPU without obstacle, and refuse what the kernel cannot do on it.
KernelReport inspect_kernel(const Plugin& plugin, const Resources& resources,
                            std::uint64_t features);
std::unique_ptr<Backend> make_cuda_backend(const Simulation& simulation,
                                           const Resources& resources);

// A path's normals [first, first + count) under Generator::curand, written `stride` apart.
void curand_normals_on_host(std::uint64_t seed, std::uint64_t path, std::uint64_t first,
                            std::uint64_t count, double* normals, std::uint64_t stride);

}  // namespace manypaths
