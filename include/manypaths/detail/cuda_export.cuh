// MP_EXPORT as nvcc sees it: choosing among a model's kernels.
#pragma once

#include <manypaths/detail/cuda_calls.cuh>
#include <manypaths/detail/cuda_kernel.cuh>
#include <manypaths/detail/cuda_launch.cuh>
#include <manypaths/detail/message.hpp>
#include <manypaths/detail/sized.hpp>

namespace mp::detail {

// A build for one run compiles only the kernel of these features; 0 stands for all. It then also
// has that kernel for large blocks, if MP_LARGE_BLOCKS is 1.
#ifndef MP_ONLY_KERNEL
#define MP_ONLY_KERNEL 0
#endif
#ifndef MP_LARGE_BLOCKS
#define MP_LARGE_BLOCKS 0
#endif

// Derivative code has the kernel of MP_FEATURE_SHAPED_NOISE, for the generators and the kinds of
// steps that the build has.
inline constexpr std::uint64_t derivative_kernels =
    MP_FEATURE_SHAPED_NOISE |
    ((MP_FEATURE_FAST_NOISE | MP_FEATURE_CALENDAR) & (MP_ONLY_KERNEL == 0 ? ~0U : MP_ONLY_KERNEL));

inline constexpr std::uint64_t all_kernels =
    MP_FEATURE_CUDA | MP_FEATURE_NORMAL_BUFFER | MP_FEATURE_CONSTANT_BANK | MP_FEATURE_PATH_ROWS |
    MP_FEATURE_SHAPED_NOISE | MP_FEATURE_FAST_NOISE | MP_FEATURE_CALENDAR;

inline constexpr std::size_t most_shared_set_bytes = 40 << 10;

struct KernelRequest {
  std::uint64_t features;
  mp_launch launch;
  bool has_tame_tables;
  std::uint64_t constant_sets;
};

// It has the kernels whose features are among those offered; with `IsOnly`, just the one with them
// all.
template <class Model, std::uint64_t Offered, bool IsOnly = MP_ONLY_KERNEL != 0>
struct CudaCode {
  // Kernel arguments share one constant bank.
  static constexpr std::size_t argument_limit = CUDART_VERSION >= 12010 ? 32764 : 4096;
  static constexpr bool fits_constant_bank =
      sizeof(KernelArguments<typename Traits<Model>::Settings>) +
          sizeof(typename Path<Model>::Constants) + sizeof(TableBank<Model>) + 32 <=
      argument_limit;

  // A kernel for calendars serves for even steps too. A model with events has no other.
  static constexpr std::uint64_t implied = HasEvents<Model> ? MP_FEATURE_CALENDAR
                                           : IsOnly         ? Offered & MP_FEATURE_CALENDAR
                                                            : 0;

  static constexpr std::uint64_t features =
      (Offered | implied) & ~std::uint64_t{fits_constant_bank ? 0 : MP_FEATURE_CONSTANT_BANK};

  template <std::uint64_t Features, Tuning How>
  static Kernel kernel_of(const KernelRequest& request) {
    constexpr Budget budget = budget_of<Model>(How);
    using Shape = KernelShape<Model, Features, budget.registers, budget.shared_constant_bytes,
                              budget.kept_bytes, budget.needs_tame_tables>;
    // Conflicts in the float64 table matter only while other reads compete with it.
    constexpr bool wants_copies =
        Shape::uses_table && (Shape::float_normals || Shape::constants_in_shared ||
                              (Shape::constants_change && !Shape::is_small));
    const SharedNeeds needs{
        Shape::shared_constant_bytes, Shape::uses_table ? Shape::NormalTable::bytes(0) : 0,
        wants_copies, Shape::shared_state_bytes,
        Shape::sets_in_shared ? Shape::row_bytes * static_cast<unsigned>(request.constant_sets)
                              : 0};
    if constexpr (Shape::by_value) {
      return {reinterpret_cast<const void*>(paths_by_value<Model, Shape>), needs, request.launch};
    } else {
      return {reinterpret_cast<const void*>(paths_by_pointer<Model, Shape>), needs, request.launch};
    }
  }

  // Uses the kernel of these features, if they are the wanted ones and the plugin has it.
  template <std::uint64_t Features>
  static bool try_kernel([[maybe_unused]] const KernelRequest& request,
                         [[maybe_unused]] const auto& use) {
    if constexpr ((Features & ~features) == 0 && (Features & implied) == implied &&
                  (!IsOnly || (Offered | implied) == Features)) {
      // Features that mean nothing to this model share the plain kernel.
      constexpr bool has_declared_noise = Traits<Model>::normals + Traits<Model>::uniforms > 0;
      constexpr std::uint64_t needless =
          MP_FEATURE_CUDA | (Traits<Model>::normals > 0 ? 0 : MP_FEATURE_NORMAL_BUFFER) |
          (has_declared_noise ? 0 : MP_FEATURE_SHAPED_NOISE) |
          (has_declared_noise || Traits<Model>::on_demand ? 0 : MP_FEATURE_FAST_NOISE);
      if ((request.features | implied) != Features) {
        return false;
      }
      // On a calendar, one kernel serves for both shaped noise and parameter rows.
      constexpr std::uint64_t general = MP_FEATURE_SHAPED_NOISE | MP_FEATURE_PATH_ROWS;
      constexpr bool is_general =
          (Features & MP_FEATURE_CALENDAR) != 0 && (Features & general) != 0;
      constexpr std::uint64_t own = (Features | (is_general ? general : 0)) & ~needless;
      // To keep it quick to build, a plugin with all kernels has only the plainest in all tunings.
      constexpr bool is_plain = (Features & ~(MP_FEATURE_FAST_NOISE | implied)) == MP_FEATURE_CUDA;
      Kernel kernel = kernel_of<own, Tuning::safe>(request);
      if constexpr (IsOnly || (Features & ~(MP_FEATURE_FAST_NOISE | MP_FEATURE_CALENDAR)) ==
                                  MP_FEATURE_CUDA) {
        const Kernel bold = kernel_of<own, Tuning::bold>(request);
        if (bold.beats(kernel) &&
            (request.has_tame_tables || !budget_of<Model>(Tuning::bold).needs_tame_tables)) {
          kernel = bold;
        }
      }
      if constexpr (IsOnly ? MP_LARGE_BLOCKS : is_plain) {
        if (!kernel.fits()) {
          kernel = kernel_of<own, Tuning::large_blocks>(request);
        }
      }
      // The general kernel reads its constants from global memory. It serves where a calendar's
      // sets of them are too many, or leave the states no room in the card's shared memory.
      if constexpr ((Features & MP_FEATURE_CALENDAR) != 0 && !is_general && HasPrepare<Model>) {
        if (request.constant_sets * sizeof(typename Path<Model>::Constants) >
                most_shared_set_bytes ||
            (request.constant_sets > 1 && !kernel.fits())) {
          kernel = kernel_of < (Features | general) & ~needless, Tuning::safe > (request);
        }
      }
      use(kernel);
      return true;
    }
    return false;
  }

  template <std::uint64_t Features>
  static bool try_both_generators(const KernelRequest& request, const auto& use) {
    return try_kernel<Features>(request, use) ||
           try_kernel<(Features | MP_FEATURE_FAST_NOISE)>(request, use);
  }

  template <std::uint64_t Features>
  static bool try_all_steps(const KernelRequest& request, const auto& use) {
    return try_both_generators<Features>(request, use) ||
           try_both_generators<(Features | MP_FEATURE_CALENDAR)>(request, use);
  }

  static int with_kernel(const KernelRequest& request, mp_message* error, const auto& use) {
    try {
#ifdef MP_ADJOINT_LAYOUT
      if ((request.features & MP_FEATURE_TAPE) != 0) {
        constexpr std::uint64_t taping = MP_FEATURE_TAPE | MP_FEATURE_SHAPED_NOISE |
                                         (features & (MP_FEATURE_FAST_NOISE | MP_FEATURE_CALENDAR));
        use(kernel_of<taping, Tuning::safe>(request));
        return MP_OK;
      }
#endif
      const bool found =
          try_all_steps<MP_FEATURE_CUDA>(request, use) ||
          try_both_generators<MP_FEATURE_CONSTANT_BANK>(request, use) ||
          try_all_steps<MP_FEATURE_PATH_ROWS>(request, use) ||
          try_all_steps<MP_FEATURE_SHAPED_NOISE>(request, use) ||
          try_kernel<(MP_FEATURE_CUDA | MP_FEATURE_NORMAL_BUFFER)>(request, use) ||
          try_kernel<(MP_FEATURE_CONSTANT_BANK | MP_FEATURE_NORMAL_BUFFER)>(request, use);
      return found ? MP_OK : refuse_features(error);
    } catch (const CudaFailure& failure) {
      return report(MP_FAULT, cudaGetErrorString(failure.code), error);
    }
  }

  static bool has_tame_tables(const mp_job& job) {
    using Layout = TableLayout<typename Traits<Model>::Scalar>;
    bool all_tame = job.table_index != nullptr;
    for (int table = 0; all_tame && table < table_count<Model>(); ++table) {
      all_tame = static_cast<const Layout*>(layouts_in(job.table_index))[table].is_tame &&
                 (job.grids == nullptr || job.grids[table].values == nullptr);
    }
    return all_tame;
  }

  static int inspect(std::uint64_t wanted, const mp_launch* launch, mp_kernel_info* info,
                     mp_message* error) {
    return with_kernel({wanted, read_sized(launch), true, 1}, error, [&](const Kernel& kernel) {
      mp_kernel_info full{};
      kernel.describe(full);
      write_sized(full, info);
    });
  }

  static int launch(const mp_job* given_job, const mp_launch* given_launch, mp_message* error) {
    if (given_job->size < MP_JOB_SIZE_1_0) {
      return refuse_short_job(error);
    }
    mp_job job = read_sized(given_job);
    if ((job.features & MP_FEATURE_PATH_ROWS) == 0) {
      job.replicates = ~0U;  // a kernel that can read rows then reads only the first
    }
    if (implied != 0 && job.calendar.segments == nullptr) {
      return refuse_features(error);
    }
    const mp_launch launch = read_sized(given_launch);
    bool fits = true;
    const int code = with_kernel(
        {job.features, launch, has_tame_tables(job), job.calendar.constant_sets}, error,
        [&](const Kernel& kernel) {
          fits = kernel.fits();
          if (fits) {
            kernel.launch<typename Traits<Model>::Settings>(job, launch, can_stop<Model>);
          }
        });
    return fits ? code
                : report(MP_REFUSED,
                         "on these uneven steps a block needs more shared memory or registers than "
                         "the GPU has; take a smaller --block-size",
                         error);
  }

  static int call(const mp_job* job, const mp_call* given, const mp_launch* launch,
                  mp_message* error) {
    try {
      queue_call<Model>(read_sized(job), read_sized(given), read_sized(launch));
      return MP_OK;
    } catch (const CudaFailure& failure) {
      return report(MP_FAULT, cudaGetErrorString(failure.code), error);
    }
  }

  static constexpr mp_cuda_code code{sizeof(mp_cuda_code), features, inspect, launch, call};
};

template <class Models>
const mp_cuda_code* cuda_code(Numbers numbers, [[maybe_unused]] bool is_narrow) {
  if constexpr (Models::has_narrow) {
    if (is_narrow) {
      return cuda_code<typename Models::Narrow>(numbers, true);
    }
  }
  constexpr std::uint64_t kernels = MP_ONLY_KERNEL != 0 ? MP_ONLY_KERNEL : all_kernels;
#ifdef MP_DERIVATIVES
  if constexpr (is_differentiable<typename Models::template With<double>>) {
    if (numbers == Numbers::duals) {
      return &CudaCode<typename Models::template With<Dual>, derivative_kernels>::code;
    }
  }
#endif
#ifdef MP_SINGLE
  if (numbers == Numbers::singles) {
    return &CudaCode<typename Models::template With<Single>, kernels>::code;
  }
#endif
#ifndef MP_ONLY_SINGLE
  if (numbers == Numbers::doubles) {
    return &CudaCode<typename Models::template With<double>, kernels>::code;
  }
#endif
  return nullptr;
}

}  // namespace mp::detail

#define MP_EXPORT(Model, ...)                                                                      \
  extern "C" const mp_cuda_code* mp_model_cuda_code(mp::detail::Numbers numbers, bool is_narrow) { \
    return mp::detail::cuda_code<mp::detail::Family<Model>>(numbers, is_narrow);                   \
  }                                                                                                \
  static_assert(true)
