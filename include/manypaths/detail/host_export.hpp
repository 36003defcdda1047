// MP_EXPORT as g++ sees it: the plugin's table and its one exported function.
#pragma once

#include <manypaths/detail/cpu_code.hpp>
#include <manypaths/detail/description.hpp>
#include <manypaths/detail/model_checks.hpp>

// Unlike <cstdlib>, this keeps a bare abs(x) from truncating x to an int.
#include <stdlib.h>

#include <cstring>
#include <exception>
#include <manypaths/detail/probe.hpp>

// Defined by the same model's nvcc object, where there is one.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const mp_cuda_code* mp_model_cuda_code(
    bool derivatives);
extern "C" [[gnu::visibility("hidden")]] const char mp_model_source[], mp_model_source_end[];

// Defined by a file that manypaths build and manypaths_add_plugin generate.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const mp_headers mp_model_headers;

namespace mp::detail {

#ifdef MP_FUSED
inline constexpr std::uint32_t build_traits = MP_TRAIT_FUSED;
#else
inline constexpr std::uint32_t build_traits = 0;
#endif

// Parameters is its axes' lengths followed by its values, each a whole number of doubles.
template <class Model>
int prepare_constants(const std::int64_t* axis_lengths, const double* values, double dt,
                      void* constants, mp_message* error) {
  using Parameters = typename Model::Parameters;
  using Axes = typename Model::MpParameterAxes;
  constexpr std::size_t axis_bytes = std::is_empty_v<Axes> ? 0 : sizeof(Axes);
  constexpr std::size_t value_bytes =
      std::is_empty_v<Parameters> ? 0 : sizeof(Parameters) - axis_bytes;
  // Both the parameters and the constants may be too large for the stack.
  std::vector<Parameters> parameters(1);
  auto* bytes = reinterpret_cast<unsigned char*>(parameters.data());
  if constexpr (axis_bytes > 0) {
    std::memcpy(bytes, axis_lengths, axis_bytes);
  }
  if constexpr (value_bytes > 0) {
    std::memcpy(bytes + axis_bytes, values, value_bytes);
  }
  try {
    using Constants = typename Traits<Model>::Constants;
    const auto* prepared = new Constants(prepare<Model>(parameters[0], dt));
    std::memcpy(constants, prepared, sizeof(Constants));
    delete prepared;
    return MP_OK;
  } catch (const Refusal& refusal) {
    return report(MP_REFUSED, refusal.message, error);
  } catch (const std::exception& exception) {
    return report(MP_REFUSED, exception.what(), error);
  } catch (...) {
    return report(MP_FAULT, "prepare threw an exception", error);
  }
}

template <class Model>
const void* find_extension(const char* name) {
  static constexpr mp_notices notices{[](const mp_listener* given) { listener = given; }};
  if (std::strcmp(name, MP_EXTENSION_HEADERS) == 0) {
    return &mp_model_headers;
  }
  if (std::strcmp(name, MP_EXTENSION_NOTICES) == 0) {
    return &notices;
  }
  return std::strcmp(name, MP_EXTENSION_PROBE) == 0 ? &probe<Model> : nullptr;
}

template <class Model>
mp_plugin plugin_table(const char* name, const char* description) {
  static const Description<Model> fields;
  return {
      .size = sizeof(mp_plugin),
      .abi_major = MP_ABI_MAJOR,
      .abi_minor = MP_ABI_MINOR,
      .noise_version = MP_NOISE_VERSION,
      .traits = (can_stop<Model> ? MP_TRAIT_CAN_STOP : 0) |
                (Traits<Model>::on_demand ? MP_TRAIT_ON_DEMAND : 0) | build_traits,
      .name = name,
      .description = description,
      .source = mp_model_source,
      .source_bytes = static_cast<std::uint64_t>(&mp_model_source_end[0] - &mp_model_source[0]),
      .default_horizon = default_horizon<Model>(),
      .normals_per_step = Traits<Model>::normals,
      .uniforms_per_step = Traits<Model>::uniforms,
      .axis_count = static_cast<std::uint32_t>(fields.axes.size()),
      .parameter_count = static_cast<std::uint32_t>(fields.parameters.size()),
      .state_count = static_cast<std::uint32_t>(fields.state.size()),
      .output_count = static_cast<std::uint32_t>(fields.outputs.size()),
      .axes = fields.axes.data(),
      .parameters = fields.parameters.data(),
      .state = fields.state.data(),
      .outputs = fields.outputs.data(),
      .table_count = fields.tables.size(),
      .tables = fields.tables.data(),
      .constants_bytes = sizeof(typename Traits<Model>::Constants),
      .prepare = prepare_constants<Model>,
      .cpu = cpu_code<Model>,
      .cuda = mp_model_cuda_code != nullptr ? mp_model_cuda_code(false) : nullptr,
      .derivatives = nullptr,
      .extension = find_extension<Model>,
  };
}

template <template <class> class Model>
mp_plugin with_derivatives(mp_plugin table) {
#ifdef MP_DERIVATIVES
  if constexpr (is_differentiable<Model<double>>) {
    static mp_plugin derivatives = table;
    derivatives.constants_bytes = sizeof(typename Traits<Model<Dual>>::Constants);
    derivatives.prepare = prepare_constants<Model<Dual>>;
    derivatives.cpu = cpu_code<Model<Dual>>;
    derivatives.cuda = mp_model_cuda_code != nullptr ? mp_model_cuda_code(true) : nullptr;
    derivatives.extension = nullptr;
    table.derivatives = &derivatives;
  }
#endif
  return table;
}

// A model with a mistake gets that one error, and none that follow from it.
template <template <class> class Model>
const mp_plugin* checked_table([[maybe_unused]] const char* name,
                               [[maybe_unused]] const char* description = "") {
  if constexpr (is_well_formed<Model<double>>()) {
    static const mp_plugin table =
        with_derivatives<Model>(plugin_table<Model<double>>(name, description));
    return &table;
  } else {
    return nullptr;
  }
}

}  // namespace mp::detail

#define MP_STRING(text) MP_STRING_OF(text)
#define MP_STRING_OF(text) #text

// The assembler copies the model's file into the plugin, so that every result can carry it.
#define MP_EMBED_SOURCE \
  asm(".pushsection .rodata\nmp_model_source:\n.incbin " MP_STRING( \
      __FILE__) "\nmp_model_source_end:\n.byte 0\n.popsection")

#define MP_EXPORT(Model, ...)                                                     \
  extern "C" [[gnu::visibility("default")]] const mp_plugin* manypaths_plugin() { \
    return mp::detail::checked_table<Model>(__VA_ARGS__);                         \
  }                                                                               \
  MP_EMBED_SOURCE
