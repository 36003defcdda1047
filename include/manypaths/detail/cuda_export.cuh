// MP_EXPORT as nvcc sees it: choosing, inspecting and launching a model's kernels.
#pragma once

#include <manypaths/detail/cuda_kernel.cuh>
#include <manypaths/detail/message.hpp>

namespace mp::detail {

struct CudaFailure {
  cudaError_t code;
};

inline void check(cudaError_t code) {
  if (code != cudaSuccess) {
    throw CudaFailure{code};
  }
}

// One of a model's kernels, set up for one device and block size.
class Kernel {
 public:
  Kernel(const void* function, bool uses_table, bool shares_banks, const mp_launch& launch)
      : function_(function), block_size_(launch.block_size != 0 ? launch.block_size : 256) {
    check(cudaSetDevice(launch.device));
    check(cudaFuncGetAttributes(&attributes_, function));
    check(cudaDeviceGetAttribute(&processors_, cudaDevAttrMultiProcessorCount, launch.device));
    int block_limit = 0;
    check(cudaDeviceGetAttribute(&block_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 launch.device));
    const int dynamic_limit = block_limit - static_cast<int>(attributes_.sharedSizeBytes);
    check(
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_limit));
    if (block_size_ > static_cast<unsigned>(attributes_.maxThreadsPerBlock)) {
      return;
    }
    dynamic_bytes_ = uses_table ? SharedNormalTable::bytes(0) : 0;
    active_blocks_ = blocks_that_fit(dynamic_bytes_);
    // Conflicts in the table only matter while constants compete for shared memory's bandwidth,
    // and avoiding them is not worth any occupancy.
    constexpr unsigned conflict_free_bytes = SharedNormalTable::bytes(3);
    if (uses_table && shares_banks && static_cast<int>(conflict_free_bytes) <= dynamic_limit &&
        blocks_that_fit(conflict_free_bytes) == active_blocks_) {
      table_copies_log2_ = 3;
      dynamic_bytes_ = conflict_free_bytes;
    }
  }

  void describe(mp_kernel_info& info) const {
    info.registers = attributes_.numRegs;
    info.local_bytes = attributes_.localSizeBytes;
    info.max_block_size = attributes_.maxThreadsPerBlock;
    info.block_size = block_size_;
    info.shared_bytes = attributes_.sharedSizeBytes + dynamic_bytes_;
    info.active_blocks = active_blocks_;
  }

  void launch(const mp_job& job, const mp_launch& launch, bool queued) const {
    auto* const stream = static_cast<cudaStream_t>(launch.stream);
    std::uint64_t blocks = ((queued ? launch.running_paths : job.paths) - 1) / block_size_ + 1;
    if (queued) {
      const auto resident = static_cast<std::uint64_t>(processors_) * active_blocks_;
      blocks = blocks < resident ? blocks : resident;
      check(cudaMemsetAsync(launch.queue, 0, sizeof *launch.queue, stream));
    }
    KernelArguments arguments{job, Clock(job), launch.normals,
                              reinterpret_cast<unsigned long long*>(launch.queue),
                              table_copies_log2_};
    // A kernel that takes its constants by pointer ignores the second entry.
    void* entries[] = {&arguments, const_cast<void*>(job.constants)};
    check(cudaLaunchKernel(function_, dim3(blocks), dim3(block_size_), entries, dynamic_bytes_,
                           stream));
  }

 private:
  [[nodiscard]] int blocks_that_fit(unsigned dynamic_bytes) const {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function_, static_cast<int>(block_size_), dynamic_bytes));
    return blocks;
  }

  const void* function_;
  cudaFuncAttributes attributes_{};
  unsigned block_size_;
  unsigned dynamic_bytes_ = 0;
  unsigned table_copies_log2_ = 0;
  int processors_ = 0;
  int active_blocks_ = 0;
};

template <class Model>
struct CudaCode {
  // Kernel arguments share one constant bank.
  static constexpr std::size_t argument_limit = CUDART_VERSION >= 12010 ? 32764 : 4096;
  static constexpr bool fits_constant_bank =
      sizeof(KernelArguments) + sizeof(typename Path<Model>::Constants) + 16 <= argument_limit;
  static constexpr std::uint64_t features = MP_FEATURE_CUDA | MP_FEATURE_NORMAL_BUFFER |
                                            (fits_constant_bank ? MP_FEATURE_CONSTANT_BANK : 0);

  template <bool ByValue, bool BufferedNormals>
  static Kernel kernel(const mp_launch& launch) {
    using Shape = KernelShape<Model, ByValue, BufferedNormals && (Traits<Model>::normals > 0)>;
    const void* function = nullptr;
    if constexpr (!ByValue) {
      function = reinterpret_cast<const void*>(paths_by_pointer<Model, Shape>);
    } else if constexpr (fits_constant_bank) {
      function = reinterpret_cast<const void*>(paths_by_value<Model, Shape>);
    }
    return {function, Shape::uses_table, Shape::constants_in_shared, launch};
  }

  static int with_kernel(std::uint64_t wanted, const mp_launch& launch, mp_message* error,
                         const auto& use) {
    if ((wanted & ~features) != 0) {
      return refuse_features(error);
    }
    try {
      const bool buffered = (wanted & MP_FEATURE_NORMAL_BUFFER) != 0;
      if ((wanted & MP_FEATURE_CONSTANT_BANK) != 0) {
        use(buffered ? kernel<true, true>(launch) : kernel<true, false>(launch));
      } else {
        use(buffered ? kernel<false, true>(launch) : kernel<false, false>(launch));
      }
      return MP_OK;
    } catch (const CudaFailure& failure) {
      return report(MP_FAULT, cudaGetErrorString(failure.code), error);
    }
  }

  static int inspect(std::uint64_t wanted, const mp_launch* launch, mp_kernel_info* info,
                     mp_message* error) {
    return with_kernel(wanted, *launch, error, [&](const Kernel& k) { k.describe(*info); });
  }

  static int launch(const mp_job* job, const mp_launch* launch, mp_message* error) {
    return with_kernel(job->features, *launch, error,
                       [&](const Kernel& k) { k.launch(*job, *launch, can_stop<Model>); });
  }

  static constexpr mp_cuda_code code{sizeof(mp_cuda_code), features, inspect, launch};
};

}  // namespace mp::detail

#define MP_EXPORT(Model, ...)                           \
  extern "C" const mp_cuda_code* mp_model_cuda_code() { \
    return &mp::detail::CudaCode<Model<double>>::code;  \
  }                                                     \
  static_assert(true)
