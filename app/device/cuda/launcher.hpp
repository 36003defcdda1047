// Queues a program's jobs and calls on a stream, as launches of its model's kernels.
#pragma once

#include "device/cuda/gpu_code.hpp"
#include "device/cuda/runtime.hpp"

namespace manypaths {

// What a launch of steps needs beside its job.
struct StepLaunch {
  std::uint64_t running_paths;      // how many of a scenario's paths still run, or an upper bound
  std::uint32_t* queue;             // a word of device memory for each scenario
  const double* normals;            // with MP_FEATURE_NORMAL_BUFFER, or a bridge's offsets
  std::uint32_t refill_steps;       // between two visits to the queue: a power of two up to 64
  std::uint32_t spare_paths;        // that a warp may take from it in advance
  std::uint32_t* paused = nullptr;  // mp_kernel_head explains this and max_calls
  std::uint32_t max_calls = 0;
};

class KernelLauncher {
 public:
  // It keeps references to all three.
  KernelLauncher(const PathProgram& program, const Resources& resources, const Stream& stream);

  void queue_steps(const mp_job& job, const StepLaunch& launch);
  void queue_call(const mp_job& job, const mp_call& call);

 private:
  // Starts a kernel's argument with this job, and gives its head.
  mp_kernel_head& begin_argument(const mp_job& job);
  void queue_scenarios(const mp_job& job, const StepLaunch& launch);
  [[nodiscard]] std::optional<Grid> block_sums_grid(mp_kernel_head& head) const;
  void queue(const Grid& grid, std::uint64_t scenarios);

  const PathProgram& program_;
  const Resources& resources_;
  const Stream& stream_;
  const Gpu& gpu_;
  std::optional<GpuCode> code_;
  bool has_gpu_index_ = true;
  std::vector<ConstantsPiece> argument_;
};

// The bytes of a kernel's argument under MP_FEATURE_CONSTANT_BANK, and the most that CUDA takes.
std::size_t bank_argument_bytes(const PathProgram& program);
inline constexpr std::size_t max_argument_bytes = CUDART_VERSION >= 12010 ? 32764 : 4096;

}  // namespace manypaths
