// Which kernel a program needs.
#pragma once

#include "device/path_program.hpp"
#include "device/resources.hpp"
#include "model/build_options.hpp"

namespace manypaths {

// The MP_FEATURE_ and MP_KERNEL_ bits for a program on the numbers of this MP_CODE_. They do not
// depend on its plugin, so they can be known before that is compiled.
std::uint32_t kernel_features(const PathProgram& program, const ResourceChoices& resources,
                              int code, bool has_calendar);

// The caller adds the architectures.
KernelShape kernel_shape(const PathProgram& program, const ResourceChoices& resources);

}  // namespace manypaths
