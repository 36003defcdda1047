#include "device/kernel_shape.hpp"

#include <manypaths/kernels.h>

#include "core/numbers.hpp"

namespace manypaths {

std::uint32_t kernel_features(const ResourceChoices& resources, const Settings& settings, int code,
                              bool has_path_rows, bool has_calendar) {
  const bool is_shaped = settings.generator == Generator::sobol || settings.mirror() != 0 ||
                         settings.halvings() > 0 || settings.is_multilevel();
  // The bank may have no room for the tables' index, nor for constants with their derivatives.
  const bool by_value =
      resources.params_memory == ParamsMemory::constant && !is_shaped && code != MP_CODE_DUALS;
  return (has_path_rows ? MP_FEATURE_PATH_ROWS
          : is_shaped   ? MP_FEATURE_SHAPED_NOISE
                        : 0) |
         (by_value ? MP_FEATURE_CONSTANT_BANK | MP_KERNEL_ANY_TABLES : 0) |
         (settings.generator == Generator::fast ? MP_FEATURE_FAST_NOISE : 0) |
         (settings.generator == Generator::curand ? MP_FEATURE_NORMAL_BUFFER : 0) |
         (has_calendar ? MP_FEATURE_CALENDAR : 0) |
         (settings.filters() ? MP_KERNEL_LIKELIHOOD : 0) |
         (settings.splits() ? MP_KERNEL_CLIMB : 0);
}

KernelShape kernel_shape(const Simulation& variant, const ResourceChoices& resources) {
  const Plugin& plugin = variant.plugin;
  const int numbers = plugin.gpu_code() - plugin.gpu_code() % 2;
  // The kernels of a model with events follow a calendar unasked.
  KernelShape shape{
      kernel_features(resources, variant, numbers, variant.path_parameters.has_value(),
                      !variant.calendar.empty() && plugin.events().empty()),
      1U << numbers,
      1,
      {}};
  shape.features |= variant.tallies.empty() ? 0 : MP_KERNEL_TALLIES;
  constexpr std::size_t most_shared_set_bytes = 40 << 10;
  if ((shape.features & MP_FEATURE_CONSTANT_BANK) != 0) {
    shape.bank_sets = variant.constant_sets();
  } else if (!variant.calendar.empty() && plugin.calendar().takes_dt != 0 &&
             variant.constant_sets() * plugin.table().constants_bytes > most_shared_set_bytes) {
    shape.features |= MP_KERNEL_GLOBAL_SETS;
  }
  return shape;
}

}  // namespace manypaths
