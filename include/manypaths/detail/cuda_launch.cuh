// Fitting one kernel to a device, and launching it.
#pragma once

#include <cstring>
#include <manypaths/detail/cuda_shape.cuh>

namespace mp::detail {

struct CudaFailure {
  cudaError_t code;
};

inline void check(cudaError_t code) {
  if (code != cudaSuccess) {
    throw CudaFailure{code};
  }
}

// What a kernel wants of shared memory.
struct SharedNeeds {
  unsigned constant_bytes;
  unsigned table_bytes;  // of one copy
  bool wants_copies;     // of the table
  unsigned state_bytes;  // a thread
  unsigned set_bytes;    // of all of a calendar's sets of constants
};

// One of a model's kernels, set up for one device and block size.
class Kernel {
 public:
  Kernel(const void* function, SharedNeeds needs, const mp_launch& launch)
      : function_(function), needs_(needs) {
    check(cudaSetDevice(launch.device));
    check(cudaFuncGetAttributes(&attributes_, function));
    check(cudaDeviceGetAttribute(&processors_, cudaDevAttrMultiProcessorCount, launch.device));
    int block_limit = 0;
    check(cudaDeviceGetAttribute(&block_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 launch.device));
    dynamic_limit_ = block_limit - attributes_.sharedSizeBytes;
    check(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(dynamic_limit_)));
    max_block_size_ = attributes_.maxThreadsPerBlock;
    while (max_block_size_ > 0 && dynamic_bytes(max_block_size_, 0) > dynamic_limit_) {
      --max_block_size_;
    }
    block_size_ = launch.block_size != 0 ? launch.block_size : preferred_block_size();
    active_blocks_ = blocks_that_fit(block_size_, 0);
    // Avoiding conflicts in the table is worth some occupancy, as long as many threads remain.
    constexpr unsigned enough_threads = 1024;
    if (const int blocks = needs.wants_copies ? blocks_that_fit(block_size_, 3) : 0;
        blocks > 0 && (blocks == active_blocks_ || blocks * block_size_ >= enough_threads)) {
      table_copies_log2_ = 3;
      active_blocks_ = blocks;
    }
  }

  [[nodiscard]] bool fits() const { return active_blocks_ > 0; }

  // Whether this bold kernel should run in place of the safe one. A few spills outside the loop of
  // steps cost less than more threads gain.
  [[nodiscard]] bool beats(const Kernel& safe) const {
    const bool has_more_threads =
        active_blocks_ * block_size_ > safe.active_blocks_ * safe.block_size_;
    const bool is_leaner = attributes_.numRegs < safe.attributes_.numRegs &&
                           needs_.constant_bytes == safe.needs_.constant_bytes;
    const std::size_t spare = is_leaner ? 96 : 0;
    return fits() && (has_more_threads || !is_leaner) &&
           attributes_.localSizeBytes <= safe.attributes_.localSizeBytes + spare;
  }

  void describe(mp_kernel_info& info) const {
    info.registers = attributes_.numRegs;
    info.local_bytes = attributes_.localSizeBytes;
    info.max_block_size = max_block_size_;
    info.block_size = block_size_;
    info.shared_bytes =
        attributes_.sharedSizeBytes + dynamic_bytes(block_size_, table_copies_log2_);
    info.active_blocks = active_blocks_;
  }

  template <class Settings>
  void launch(const mp_job& job, const mp_launch& launch, bool queued) const {
    auto* const stream = static_cast<cudaStream_t>(launch.stream);
    const std::uint64_t paths =
        queued && launch.running_paths < job.paths ? launch.running_paths : job.paths;
    // Scenarios of a few paths get blocks of their own size, so that more of them share a
    // processor.
    const unsigned block_size = paths + 31 < block_size_ ? (paths + 31) / 32 * 32 : block_size_;
    std::uint64_t blocks = (paths - 1) / block_size + 1;
    if (queued) {
      const auto resident = static_cast<std::uint64_t>(processors_) * active_blocks_;
      blocks = blocks < resident ? blocks : resident;
      check(cudaMemsetAsync(launch.queue, 0, job.scenarios * sizeof *launch.queue, stream));
    }
    const unsigned copies_log2 = block_size == block_size_ ? table_copies_log2_ : 0;
    // Only a program that gives no index of the tables has them read back.
    const Settings settings(job, [&](int i) {
      double number = 0;
      check(cudaMemcpy(&number, job.tables + i, sizeof number, cudaMemcpyDefault));
      return number;
    });
    KernelArguments<Settings> arguments{
        job,
        settings,
        launch.normals,
        reinterpret_cast<unsigned long long*>(launch.queue),
        copies_log2,
        first_set_piece(block_size, copies_log2),
        (launch.refill_steps != 0 ? launch.refill_steps : MP_FINITE_CHECK_STEPS) - 1,
        0};
    double bank[MP_BANK_TABLE_NUMBERS]{};
    if ((job.features & MP_FEATURE_CONSTANT_BANK) != 0 && job.table_numbers > 0) {
      if (job.table_numbers > MP_BANK_TABLE_NUMBERS) {
        throw CudaFailure{cudaErrorInvalidValue};
      }
      std::memcpy(bank, job.tables, job.table_numbers * sizeof(double));
    }
    // A kernel that takes its constants by pointer reads only the first entry.
    void* entries[] = {&arguments, const_cast<void*>(job.constants), bank};
    check(cudaLaunchKernel(function_, dim3(blocks, job.scenarios), dim3(block_size), entries,
                           dynamic_bytes(block_size, copies_log2), stream));
  }

 private:
  [[nodiscard]] unsigned dynamic_bytes(unsigned block_size, unsigned table_copies_log2) const {
    return first_set_piece(block_size, table_copies_log2) * sizeof(uint4) + needs_.set_bytes;
  }

  [[nodiscard]] unsigned first_set_piece(unsigned block_size, unsigned table_copies_log2) const {
    return (needs_.constant_bytes + (needs_.table_bytes << table_copies_log2) +
            block_size * needs_.state_bytes + 15) /
           16;
  }

  [[nodiscard]] int blocks_that_fit(unsigned block_size, unsigned table_copies_log2) const {
    const unsigned bytes = dynamic_bytes(block_size, table_copies_log2);
    int blocks = 0;
    if (block_size <= max_block_size_ && bytes <= dynamic_limit_) {
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_,
                                                          static_cast<int>(block_size), bytes));
    }
    return blocks;
  }

  // 256, unless smaller blocks keep more threads at work: 128, or with states in shared memory any.
  [[nodiscard]] unsigned preferred_block_size() const {
    unsigned best = 256;
    const unsigned least = needs_.state_bytes > 0 ? 32 : 128;
    for (unsigned size = 256 - least; size >= least; size -= least) {
      if (size * blocks_that_fit(size, 0) > best * blocks_that_fit(best, 0)) {
        best = size;
      }
    }
    return best;
  }

  const void* function_;
  SharedNeeds needs_;
  cudaFuncAttributes attributes_{};
  unsigned dynamic_limit_ = 0;
  unsigned max_block_size_ = 0;
  unsigned block_size_ = 0;
  unsigned table_copies_log2_ = 0;
  int processors_ = 0;
  int active_blocks_ = 0;
};

}  // namespace mp::detail
