// MP_EXPORT as nvcc sees it: choosing, inspecting and launching a model's kernels.
#pragma once

#include <cstring>
#include <manypaths/detail/cuda_kernel.cuh>
#include <manypaths/detail/message.hpp>
#include <manypaths/detail/sized.hpp>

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
  bool table;
  bool constants;
  unsigned state_bytes;  // a thread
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
    // Conflicts in the table only matter while constants compete for shared memory's bandwidth,
    // and avoiding them is not worth any occupancy.
    if (needs.table && needs.constants && active_blocks_ > 0 &&
        blocks_that_fit(block_size_, 3) == active_blocks_) {
      table_copies_log2_ = 3;
    }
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
    KernelArguments arguments{job, Clock(job), launch.normals,
                              reinterpret_cast<unsigned long long*>(launch.queue), copies_log2};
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
    return (needs_.table ? SharedNormalTable::bytes(table_copies_log2) : 0) +
           block_size * needs_.state_bytes;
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

// A build for one run compiles only the kernel of these features; 0 stands for all.
#ifndef MP_ONLY_KERNEL
#define MP_ONLY_KERNEL 0
#endif

template <class Model, std::uint64_t OnlyKernel>
struct CudaCode {
  // Kernel arguments share one constant bank.
  static constexpr std::size_t argument_limit = CUDART_VERSION >= 12010 ? 32764 : 4096;
  static constexpr bool fits_constant_bank = sizeof(KernelArguments) +
                                                 sizeof(typename Path<Model>::Constants) +
                                                 sizeof(TableBank<Model>) + 16 <=
                                             argument_limit;

  static constexpr std::uint64_t features =
      (OnlyKernel != 0 ? OnlyKernel
                       : MP_FEATURE_CUDA | MP_FEATURE_NORMAL_BUFFER | MP_FEATURE_CONSTANT_BANK |
                             MP_FEATURE_PATH_ROWS | MP_FEATURE_SHAPED_NOISE) &
      ~std::uint64_t{fits_constant_bank ? 0 : MP_FEATURE_CONSTANT_BANK};

  // Uses the kernel of these features, if they are the wanted ones and the plugin has it.
  template <std::uint64_t Features>
  static bool try_kernel([[maybe_unused]] std::uint64_t wanted,
                         [[maybe_unused]] const mp_launch& launch,
                         [[maybe_unused]] const auto& use) {
    if constexpr ((Features & ~features) == 0 && (OnlyKernel == 0 || OnlyKernel == Features)) {
      // Features that mean nothing to this model share the plain kernel.
      constexpr std::uint64_t needless =
          MP_FEATURE_CUDA | (Traits<Model>::normals > 0 ? 0 : MP_FEATURE_NORMAL_BUFFER) |
          (Traits<Model>::normals + Traits<Model>::uniforms > 0 ? 0 : MP_FEATURE_SHAPED_NOISE);
      using Shape = KernelShape<Model, Features & ~needless>;
      constexpr SharedNeeds needs{Shape::uses_table, Shape::constants_in_shared,
                                  Shape::shared_state_stride * unsigned{sizeof(double)}};
      if (wanted == Features) {
        if constexpr (Shape::by_value) {
          use(Kernel(reinterpret_cast<const void*>(paths_by_value<Model, Shape>), needs, launch));
        } else {
          use(Kernel(reinterpret_cast<const void*>(paths_by_pointer<Model, Shape>), needs, launch));
        }
        return true;
      }
    }
    return false;
  }

  static int with_kernel(std::uint64_t wanted, const mp_launch& launch, mp_message* error,
                         const auto& use) {
    try {
      const bool found =
          try_kernel<MP_FEATURE_CUDA>(wanted, launch, use) ||
          try_kernel<MP_FEATURE_CONSTANT_BANK>(wanted, launch, use) ||
          try_kernel<MP_FEATURE_PATH_ROWS>(wanted, launch, use) ||
          try_kernel<MP_FEATURE_SHAPED_NOISE>(wanted, launch, use) ||
          try_kernel < MP_FEATURE_CUDA | MP_FEATURE_NORMAL_BUFFER > (wanted, launch, use) ||
          try_kernel < MP_FEATURE_CONSTANT_BANK | MP_FEATURE_NORMAL_BUFFER > (wanted, launch, use);
      return found ? MP_OK : refuse_features(error);
    } catch (const CudaFailure& failure) {
      return report(MP_FAULT, cudaGetErrorString(failure.code), error);
    }
  }

  static int inspect(std::uint64_t wanted, const mp_launch* launch, mp_kernel_info* info,
                     mp_message* error) {
    return with_kernel(wanted, read_sized(launch), error, [&](const Kernel& kernel) {
      mp_kernel_info full{};
      kernel.describe(full);
      write_sized(full, info);
    });
  }

  static int launch(const mp_job* given_job, const mp_launch* given_launch, mp_message* error) {
    if (given_job->size < MP_JOB_SIZE_1_0) {
      return refuse_short_job(error);
    }
    const mp_job job = read_sized(given_job);
    const mp_launch launch = read_sized(given_launch);
    return with_kernel(job.features, launch, error,
                       [&](const Kernel& kernel) { kernel.launch(job, launch, can_stop<Model>); });
  }

  static constexpr mp_cuda_code code{sizeof(mp_cuda_code), features, inspect, launch};
};

template <template <class> class Model>
const mp_cuda_code* cuda_code(bool derivatives) {
#ifdef MP_DERIVATIVES
  if constexpr (is_differentiable<Model<double>>) {
    if (derivatives) {
      return &CudaCode<Model<Dual>, MP_FEATURE_SHAPED_NOISE>::code;
    }
  }
#endif
  return derivatives ? nullptr : &CudaCode<Model<double>, MP_ONLY_KERNEL>::code;
}

}  // namespace mp::detail

#define MP_EXPORT(Model, ...)                                           \
  extern "C" const mp_cuda_code* mp_model_cuda_code(bool derivatives) { \
    return mp::detail::cuda_code<Model>(derivatives);                   \
  }                                                                     \
  static_assert(true)
