// Defines MP_EXPORT for nvcc. It compiles the kernels that shape.hpp asks for, as kernels.h
// describes them.
#pragma once

#include <manypaths/detail/cuda/calls.cuh>
#include <manypaths/detail/cuda/kernel.cuh>

#ifdef MP_ADJOINT_LAYOUT
#include <manypaths/detail/cuda/pullback.cuh>
#endif

namespace mp::detail {

// MP_EXPORT defines this as the model's Family. The argument only delays the look-up until then.
template <int Code>
struct Exported;

// cuda/pullback.cuh defines this, in a build that has adjoint functions.
template <class Model, std::uint64_t Function, bool IntoBlockSums>
struct PullbackKernel;

// Gives the model type for an MP_CODE_ number, or void if the build lacks that code.
template <int Code>
auto model_of_code() {
  using Written = typename Exported<Code>::Models;
  using Models = std::conditional_t<Code % 2 == 0, Written, typename Written::Narrow>;
  constexpr int numbers = Code - Code % 2;
  if constexpr ((MP_SHAPE_CODES >> numbers & 1) == 0 || (Code % 2 == 1 && !Written::has_narrow)) {
    return std::type_identity<void>{};
  } else if constexpr (numbers == MP_CODE_DOUBLES) {
    return std::type_identity<typename Models::template With<double>>{};
#ifdef MP_SINGLE
  } else if constexpr (numbers == MP_CODE_SINGLES) {
    return std::type_identity<typename Models::template With<Single>>{};
#endif
#ifdef MP_DERIVATIVES
  } else if constexpr (numbers == MP_CODE_DUALS &&
                       is_differentiable<typename Models::template With<double>>) {
    return std::type_identity<typename Models::template With<Dual>>{};
#endif
  } else {
    return std::type_identity<void>{};
  }
}

template <int Code>
using ModelOfCode = typename decltype(model_of_code<Code>())::type;

// The kernels of one model.
template <class Model>
struct GpuCode {
  static constexpr bool has_declared_noise = Traits<Model>::normals + Traits<Model>::uniforms > 0;
  // A model with events always follows a calendar.
  static constexpr std::uint32_t implied = HasEvents<Model> ? MP_FEATURE_CALENDAR : 0;
  static constexpr std::uint32_t ignored =
      (Traits<Model>::normals > 0 ? 0 : MP_FEATURE_NORMAL_BUFFER) |
      (has_declared_noise ? 0 : MP_FEATURE_SHAPED_NOISE) |
      (has_declared_noise || Traits<Model>::on_demand ? 0 : MP_FEATURE_FAST_NOISE) |
      (HasTables<Model> ? 0 : MP_KERNEL_ANY_TABLES);
  static constexpr std::uint32_t features = (MP_SHAPE_FEATURES & ~ignored) | implied;

  static constexpr std::uint64_t functions =
      functions_of<Model>() &
      ~std::uint64_t{((features & MP_KERNEL_LIKELIHOOD) != 0 ? 0 : MP_CALL_LOG_LIKELIHOOD) |
                     ((features & MP_KERNEL_SPLITTING_STEP) != 0 ? 0 : MP_CALL_SPLITTING_STEP)};

  // The tape has a kernel of its own, which reads its constants through a pointer.
  static constexpr std::uint32_t tape_features =
      MP_FEATURE_TAPE | MP_FEATURE_SHAPED_NOISE |
      (features & ~(MP_FEATURE_CONSTANT_BANK | MP_KERNEL_LARGE_BLOCKS));

  template <int Kind>
  using Layout = KernelLayout<Model, Kind == MP_KIND_TAPE ? tape_features : features,
                              Kind == MP_KIND_AGGRESSIVE>;

  template <int Kind>
  static auto kernel_of_kind() {
    constexpr std::uint64_t function = Kind < MP_KIND_FIRST_CALL
                                           ? MP_CALL_PULL_STEPS
                                           : std::uint64_t{1} << Kind >> MP_KIND_FIRST_CALL;
    if constexpr (Kind == MP_KIND_SAFE ||
                  (Kind == MP_KIND_AGGRESSIVE &&
                   budget_of<Model>(features, true) != budget_of<Model>(features, false)) ||
                  (Kind == MP_KIND_TAPE && (functions & function) != 0)) {
      return std::type_identity<PathKernel<Model, Layout<Kind>>>{};
    } else if constexpr (Kind < MP_KIND_BLOCK_SUMS || (functions & function) == 0) {
      return std::type_identity<void>{};
    } else if constexpr ((function & adjoint_functions) == 0) {
      return std::type_identity<CallKernel<Model, function>>{};
    } else {
      using Kernel = PullbackKernel<Model, function, Kind == MP_KIND_BLOCK_SUMS>;
      return std::type_identity<std::conditional_t<Kernel::is_wanted, Kernel, void>>{};
    }
  }

  // This is void if the code has no kernel of this kind.
  template <int Kind>
  using Kernel = typename decltype(kernel_of_kind<Kind>())::type;

  template <int Kind>
  static constexpr void describe(mp_gpu_code& code) {
    if constexpr (!std::is_void_v<Kernel<Kind>>) {
      code.kinds |= 1U << Kind;
      if constexpr (Kind <= MP_KIND_TAPE) {
        code.needs[Kind] = Layout<Kind>::needs();
      } else if constexpr (Kind == MP_KIND_BLOCK_SUMS) {
        code.block_sum_threads = Kernel<Kind>::threads;
      }
    }
  }
};

template <int Code, int... Kinds>
constexpr mp_gpu_code describe_code(std::integer_sequence<int, Kinds...> /*all*/) {
  using Model = ModelOfCode<Code>;
  mp_gpu_code code{};
  if constexpr (!std::is_void_v<Model>) {
    code.features = GpuCode<Model>::features;
    code.ignored_features = GpuCode<Model>::ignored | GpuCode<Model>::implied;
    code.bank_sets = MP_SHAPE_BANK_SETS;
    code.settings_bytes = sizeof(typename Traits<Model>::Settings);
    code.constants_bytes = sizeof(typename Traits<Model>::Constants);
    (GpuCode<Model>::template describe<Kinds>(code), ...);
  }
  return code;
}

struct GpuCodes {
  mp_gpu_code of[MP_CODES];
};

template <int... Codes>
constexpr GpuCodes describe_codes(std::integer_sequence<int, Codes...> /*all*/) {
  return {{describe_code<Codes>(std::make_integer_sequence<int, MP_KINDS>())...}};
}

template <int Id>
using KernelOf = typename GpuCode<ModelOfCode<Id / MP_KINDS>>::template Kernel<Id % MP_KINDS>;

// A cap on the registers, unlike one on the block, lets a kernel that needs few run in large
// blocks.
#if CUDART_VERSION >= 12040
#define MP_REGISTER_LIMIT(count) __maxnreg__(count)
#else
#define MP_REGISTER_LIMIT(count) __launch_bounds__(65536 / (count) / 32 * 32, 1)
#endif

}  // namespace mp::detail

// These two stand outside any namespace and take only a number, so that MP_KERNEL_SYMBOL can name a
// kernel of any model.
template <int Id>
struct MpArguments {
  using Kernel = mp::detail::KernelOf<Id>;
  typename Kernel::Arguments all;
};

template <int Id>
__global__ void MP_REGISTER_LIMIT(MpArguments<Id>::Kernel::max_registers)
    mp_kernel(const __grid_constant__ MpArguments<Id> arguments) {
  MpArguments<Id>::Kernel::run(arguments.all);
}

namespace mp::detail {

// Taking a kernel's address is what makes nvcc compile it.
template <int Id>
const void* address_of_kernel() {
  if constexpr (!std::is_void_v<ModelOfCode<Id / MP_KINDS>>) {
    if constexpr (!std::is_void_v<KernelOf<Id>>) {
      return reinterpret_cast<const void*>(mp_kernel<Id>);
    }
  }
  return nullptr;
}

template <int... Ids>
void list_kernels(const void** addresses, std::integer_sequence<int, Ids...> /*all*/) {
  ((addresses[Ids] = address_of_kernel<Ids>()), ...);
}

}  // namespace mp::detail

#define MP_EXPORT(Model, ...)                                                                    \
  using MpExportedModels = mp::detail::Family<Model>;                                            \
  template <int Code>                                                                            \
  struct mp::detail::Exported {                                                                  \
    using Models = MpExportedModels;                                                             \
  };                                                                                             \
  extern "C" void mp_list_kernels(const void** addresses) {                                      \
    mp::detail::list_kernels(addresses, std::make_integer_sequence<int, MP_CODES * MP_KINDS>()); \
  }                                                                                              \
  constexpr auto mp_described_codes =                                                            \
      mp::detail::describe_codes(std::make_integer_sequence<int, MP_CODES>());                   \
  extern "C" {                                                                                   \
  __device__ mp::detail::GpuCodes mp_gpu_codes = mp_described_codes;                             \
  }                                                                                              \
  static_assert(true)
