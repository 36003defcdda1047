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

// Has CUDA make the device's context, which its first use would otherwise wait for.
void start_gpu(int device);

// Machine code for this card, as KernelShape writes it.
inline std::string architecture_of(const Gpu& gpu) {
  return std::to_string(10 * gpu.major + gpu.minor) + "-real";
}

// Why the model cannot run on the chosen GPU, whatever is compiled; empty if it may.
std::string gpu_obstacle(const Plugin& plugin, const Resources& resources);

inline bool wants_gpu(const Plugin& plugin, const Resources& resources) {
  return resources.kind != BackendKind::cpu && gpu_obstacle(plugin, resources).empty();
}

struct KernelReport {
  Gpu gpu;
  unsigned registers;
  unsigned local_bytes;      // for each thread
  std::size_t shared_bytes;  // for each block
  unsigned block_size;       // the one asked for, or else the preferred one
  unsigned max_block_size;
  unsigned active_blocks;  // on one multiprocessor

  // The driver sets local memory aside for every thread that the card could hold.
  [[nodiscard]] std::uint64_t reserved_bytes() const {
    return std::uint64_t{local_bytes} * gpu.multiprocessors * gpu.threads_per_multiprocessor;
  }
  [[nodiscard]] unsigned active_threads() const { return active_blocks * block_size; }
};

// These two need a GPU without obstacle, and refuse what the kernel cannot do on it. They compile
// the kernel if need be, and throw CompileError or GpuToolchainError if they cannot.
KernelReport inspect_kernel(const PathProgram& program, const Resources& resources);
std::unique_ptr<Backend> make_cuda_backend(const Workload& work, const Resources& resources);

// A path's normals [first, first + count) under Generator::curand, written `stride` apart.
void curand_normals_on_host(std::uint64_t seed, std::uint64_t path, std::uint64_t first,
                            std::uint64_t count, double* normals, std::uint64_t stride);

}  // namespace manypaths
