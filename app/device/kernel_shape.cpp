#include "device/kernel_shape.hpp"

#include <manypaths/kernels.h>

#include "core/numbers.hpp"

namespace manypaths {

std::uint32_t kernel_features(const PathProgram& program, const ResourceChoices& resources,
                              int code, bool has_calendar) {
  const Generator generator = program.noise.generator;
  const bool is_shaped = generator == Generator::sobol || program.noise.antithetic ||
                         (program.features & MP_FEATURE_SHAPED_NOISE) != 0;
  // The bank may have no room for the tables' index, nor for constants with their derivatives.
  const bool by_value =
      resources.params_memory == ParamsMemory::constant && !is_shaped && code != MP_CODE_DUALS;
  return (program.has_path_rows ? MP_FEATURE_PATH_ROWS : 0) |
         (is_shaped ? MP_FEATURE_SHAPED_NOISE : 0) |
         (by_value ? MP_FEATURE_CONSTANT_BANK | MP_KERNEL_ANY_TABLES : 0) |
         (generator == Generator::fast ? MP_FEATURE_FAST_NOISE : 0) |
         (generator == Generator::curand ? MP_FEATURE_NORMAL_BUFFER : 0) |
         (has_calendar ? MP_FEATURE_CALENDAR : 0) | (program.features & MP_KERNEL_ABILITIES);
}

KernelShape kernel_shape(const PathProgram& program, const ResourceChoices& resources) {
  const Plugin& plugin = program.plugin;
  const int numbers = plugin.gpu_code() - plugin.gpu_code() % 2;
  // The kernels of a model with events follow a calendar unasked.
  KernelShape shape{kernel_features(program, resources, numbers,
                                    !program.grid.calendar.empty() && plugin.events().empty()),
                    1U << numbers,
                    1,
                    {}};
  shape.features |= plugin.repeats_steps() ? MP_FEATURE_REPEATS : 0;
  constexpr std::size_t max_shared_set_bytes = 40 << 10;
  if ((shape.features & MP_FEATURE_CONSTANT_BANK) != 0) {
    shape.bank_sets = program.constant_sets();
  } else if (!program.grid.calendar.empty() && plugin.calendar().takes_dt != 0 &&
             program.constant_sets() * plugin.table().constants_bytes > max_shared_set_bytes) {
    shape.features |= MP_KERNEL_GLOBAL_SETS;
  }
  return shape;
}

}  // namespace manypaths
