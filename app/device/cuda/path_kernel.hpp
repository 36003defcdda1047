// A kernel that takes steps, fitted to a device and a block size.
#pragma once

#include "device/cuda/gpu.hpp"
#include "device/cuda/gpu_module.hpp"

namespace manypaths {

// The blocks of one launch, in a row for each scenario.
struct Grid {
  const GpuFunction* function;
  std::uint64_t blocks;
  unsigned threads;
  std::size_t shared_bytes = 0;
};

class PathKernel {
 public:
  // A block size of 0 leaves the choice to it. `sets` counts a calendar's sets of constants.
  PathKernel(const GpuFunction& function, const mp_kernel_needs& needs, unsigned block_size,
             std::size_t sets);

  [[nodiscard]] bool fits() const { return active_blocks_ > 0; }
  [[nodiscard]] bool lacks_registers() const { return block_size_ > function_->max_threads; }
  [[nodiscard]] const mp_kernel_needs& needs() const { return needs_; }

  // Whether this aggressive kernel should run in place of the safe one.
  [[nodiscard]] bool beats(const PathKernel& safe) const;

  [[nodiscard]] KernelReport report(const Gpu& gpu) const;

  // The grid for this many paths of each scenario, with its layout of shared memory in `head`.
  // Threads that take their paths from a queue are no more than the GPU runs at once.
  [[nodiscard]] Grid grid(std::uint64_t paths, bool is_queued, const Gpu& gpu,
                          mp_kernel_head& head) const;

 private:
  [[nodiscard]] unsigned first_set_piece(unsigned block_size, unsigned table_copies_log2) const;
  [[nodiscard]] std::size_t shared_bytes(unsigned block_size, unsigned table_copies_log2) const;
  [[nodiscard]] unsigned blocks_that_fit(unsigned block_size, unsigned table_copies_log2) const;
  [[nodiscard]] unsigned preferred_block_size() const;

  const GpuFunction* function_;
  mp_kernel_needs needs_;
  std::size_t sets_;
  unsigned block_size_;
  unsigned active_blocks_;
  unsigned table_copies_log2_ = 0;
};

}  // namespace manypaths
