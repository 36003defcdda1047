// MP_EXPORT as g++ sees it: the plugin's table and its one exported function.
#pragma once

#include <manypaths/detail/cpu/code.hpp>
#include <manypaths/detail/model/checks.hpp>
#include <manypaths/detail/model/prepare.hpp>

// Unlike <cstdlib>, this keeps a bare abs(x) from truncating x to an int.
#include <stdlib.h>

#include <cstring>
#include <manypaths/detail/model/probe.hpp>
#include <manypaths/detail/tables/index.hpp>

#ifdef MP_DERIVATIVES
#include <manypaths/detail/autodiff/branch_probe.hpp>
#endif
#ifdef MP_ADJOINT_WIDTH
#include <manypaths/detail/autodiff/adjoint_layout.hpp>
#endif

extern "C" [[gnu::visibility("hidden")]] const char mp_model_source[], mp_model_source_end[];

// Defined by a file that manypaths build and manypaths_add_plugin generate.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const mp_headers mp_model_headers;
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char mp_model_definitions[];
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char mp_model_gpu_binary[];

namespace mp::detail {

inline constexpr std::uint32_t build_traits =
#ifdef MP_FUSED
    MP_FUSED << MP_TRAIT_FUSED_SHIFT | MP_TRAIT_FUSED |
#endif
#ifdef MP_CPU_ONLY
    MP_TRAIT_CPU_ONLY |
#endif
    0;

#ifdef MP_SINGLE
inline constexpr std::uint32_t single_level = MP_SINGLE;
#else
inline constexpr std::uint32_t single_level = 0;
#endif

// A model's float32 table, narrow twin and branch probe, once its own table has been asked for.
template <class Model>
[[gnu::visibility("hidden")]] inline const mp_plugin* single_table = nullptr;
template <class Model>
[[gnu::visibility("hidden")]] inline const mp_plugin* narrow_table = nullptr;
template <class Model>
[[gnu::visibility("hidden")]] inline const mp_branches* branches_of = nullptr;

template <class Model>
std::uint64_t index_tables(const double* tables, std::uint64_t numbers, const mp_job* gpu_job,
                           double* index, std::uint64_t* searched) {
  std::vector<TableShape> shapes;
  for (int slot = 0; slot < table_count<Model>(); ++slot) {
    const TableDeclaration declared = table_in_slot<Model>(slot);
    // A field has only a placeholder among these tables.
    shapes.push_back(declared.rules.flags != 0 ? TableShape{1, -1}
                                               : TableShape{entry_count(declared.table.axes),
                                                            time_axis(declared.table.axes)});
  }
  return TableIndex<typename Traits<Model>::Scalar>({tables, numbers}, shapes, gpu_job)
      .write(index, searched);
}

template <class Model>
constexpr mp_calendar_support calendar_support() {
  mp_calendar_support support{.event_count = event_count<Model>,
                              .events = nullptr,
                              .default_steps = default_steps<Model>(),
                              .time_unit = time_unit<Model>(),
                              .takes_dt = HasPrepare<Model>,
                              .takes_run = PreparesWithRun<Model>};
  if constexpr (HasEvents<Model>) {
    support.events = Model::mp_events;
  }
  return support;
}

// Derivative code has only these extensions. Plain is its model without derivatives.
template <class Model, class Plain = Model>
const void* find_input_extension(const char* name) {
  if constexpr (HasTables<Model>) {
    static constexpr mp_table_index table_index{index_tables<Plain>};
    if (std::strcmp(name, MP_EXTENSION_TABLE_INDEX) == 0) {
      return &table_index;
    }
    if (std::strcmp(name, MP_EXTENSION_GRIDS) == 0) {
      return description_of<Plain>().table_rules.data();
    }
    if (std::strcmp(name, MP_EXTENSION_TABLE_UNITS) == 0) {
      return description_of<Plain>().table_units.data();
    }
  }
  if constexpr (HasPrepareStep<Model>) {
    static constexpr mp_step_preparer preparer{sizeof(PreparedStep<Model>), prepare_steps<Model>};
    if (std::strcmp(name, MP_EXTENSION_PREPARE_STEP) == 0) {
      return &preparer;
    }
  }
  if (std::strcmp(name, MP_EXTENSION_HEADERS) == 0) {
    return &mp_model_headers;
  }
  static constexpr mp_calendar_support calendar = calendar_support<Model>();
  return std::strcmp(name, MP_EXTENSION_CALENDAR) == 0 ? &calendar : nullptr;
}

template <class Model>
const void* find_extension(const char* name) {
  static constexpr mp_notices notices{[](const mp_listener* given) { listener = given; }};
  if (std::strcmp(name, MP_EXTENSION_NOTICES) == 0) {
    return &notices;
  }
  if (std::strcmp(name, MP_EXTENSION_SINGLE) == 0) {
    return single_table<Model>;
  }
  if (std::strcmp(name, MP_EXTENSION_NARROW) == 0) {
    return narrow_table<Model>;
  }
  if (std::strcmp(name, MP_EXTENSION_BRANCHES) == 0) {
    return branches_of<Model>;
  }
#ifdef MP_ADJOINT_WIDTH
  if (std::strcmp(name, MP_EXTENSION_ADJOINT) == 0) {
    return &adjoint_support<Model>;
  }
#endif
  if constexpr (functions_of<Model>() != 0) {
    const Description<Model>& fields = description_of<Model>();
    static const mp_methods methods{functions_of<Model>(), fields.data.data(),
                                    fields.data.size(),    fields.basis.data(),
                                    fields.basis.size(),   exercise_event<Model>};
    if (std::strcmp(name, MP_EXTENSION_METHODS) == 0) {
      return &methods;
    }
  }
  if constexpr (HasTallies<Model>) {
    static constexpr mp_tally_list tallies{Model::mp_tally_entries, tally_count<Model>};
    if (std::strcmp(name, MP_EXTENSION_TALLIES) == 0) {
      return &tallies;
    }
  }
  if constexpr (HasRecords<Model>) {
    static constexpr mp_record_list records{Model::mp_record_entries, record_count<Model>};
    if (std::strcmp(name, MP_EXTENSION_RECORDS) == 0) {
      return &records;
    }
  }
  return std::strcmp(name, MP_EXTENSION_PROBE) == 0 ? &probe<Model>
                                                    : find_input_extension<Model>(name);
}

// A build for one run in float32 needs doubles only for trials, which scalar code serves.
template <class Model>
constexpr auto cpu_code_of() {
  if constexpr (is_for_one_run && single_level > 0 && !is_single<typename Traits<Model>::Scalar>) {
    return scalar_cpu_code<Model>;
  } else {
    return cpu_code<Model>;
  }
}

template <class Model>
std::int32_t write_settings(const mp_job* job, void* memory) {
  [[maybe_unused]] const auto* settings = new (memory) SettingsOf<Model>(*job, job->host_tables);
  bool has_gpu_index = true;
  if constexpr (HasTables<Model>) {
    for (int slot = 0; slot < table_count<Model>(); ++slot) {
      // A field is read without one.
      has_gpu_index &=
          settings->layouts[slot].has_gpu_index || table_in_slot<Model>(slot).rules.flags != 0;
    }
  }
  return has_gpu_index ? 1 : 0;
}

template <class Model>
mp_plugin plugin_table(const char* name, const char* description) {
  const Description<Model>& fields = description_of<Model>();
  return {
      .size = sizeof(mp_plugin),
      .abi_version = MP_ABI_VERSION,
      .single_level = single_level,
      .noise_version = MP_NOISE_VERSION,
      .traits = (can_stop<Model> ? MP_TRAIT_CAN_STOP : 0) |
                (can_stop<Model> && is_used<Again> ? MP_TRAIT_REPEATS : 0) |
                (is_used<Rejection> ? MP_TRAIT_REJECTS : 0) |
                (reads_path_rows && !HasPrepareStep<Model> ? MP_TRAIT_PATH_ROWS : 0) |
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
      .cpu = cpu_code_of<Model>(),
      .gpu_binary = mp_model_gpu_binary,
      .derivatives = nullptr,
      .extension = find_extension<Model>,
      .definitions = mp_model_definitions,
      .settings_bytes = sizeof(SettingsOf<Model>),
      .write_settings = write_settings<Model>,
  };
}

template <class Models>
mp_plugin with_derivatives(mp_plugin table) {
#ifdef MP_DERIVATIVES
  using Plain = typename Models::template With<double>;
  if constexpr (is_differentiable<Plain>) {
    using Model = typename Models::template With<Dual>;
    static mp_plugin derivatives = table;
    derivatives.constants_bytes = sizeof(typename Traits<Model>::Constants);
    derivatives.prepare = prepare_constants<Model>;
    derivatives.cpu = cpu_code<Model>;
    derivatives.extension = find_input_extension<Model, Plain>;
    table.derivatives = &derivatives;
    if constexpr (!HasBasis<Plain>) {
      branches_of<Plain> = &branch_probe<typename Models::template With<Watched>>;
    }
  }
#endif
  return table;
}

template <class Models>
const mp_plugin* publish_tables(const char* name, const char* description) {
  using Model = typename Models::template With<double>;
  static const mp_plugin table = with_derivatives<Models>(plugin_table<Model>(name, description));
#ifdef MP_SINGLE
  static const mp_plugin single =
      plugin_table<typename Models::template With<Single>>(name, description);
  single_table<Model> = &single;
#endif
  if constexpr (Models::has_narrow) {
    narrow_table<Model> = publish_tables<typename Models::Narrow>(name, description);
  }
  return &table;
}

// A model with a mistake gets that one error, and none that follow from it.
template <template <class> class Model>
const mp_plugin* checked_table([[maybe_unused]] const char* name,
                               [[maybe_unused]] const char* description = "") {
  if constexpr (is_well_formed<Model<double>>()) {
    static const mp_plugin* const table = publish_tables<Family<Model>>(name, description);
    return table;
  } else {
    return nullptr;
  }
}

}  // namespace mp::detail

// The assembler copies the model's file into the plugin, so that every result can carry it.
#define MP_EMBED_SOURCE \
  asm(".pushsection .rodata\nmp_model_source:\n.incbin " MP_STRING( \
      __FILE__) "\nmp_model_source_end:\n.byte 0\n.popsection")

#define MP_EXPORT(Model, ...)                                                     \
  extern "C" [[gnu::visibility("default")]] const mp_plugin* manypaths_plugin() { \
    return mp::detail::checked_table<Model>(__VA_ARGS__);                         \
  }                                                                               \
  MP_EMBED_SOURCE
