// Which GPU code a run needs. It follows from the run's form, and never from a parameter's value.
#pragma once

#include "design/resources.hpp"
#include "design/simulation.hpp"
#include "model/build_options.hpp"

namespace manypaths {

// The MP_FEATURE_ and MP_KERNEL_ bits that the options alone show. `code` is an MP_CODE_ number.
std::uint32_t kernel_features(const ResourceChoices& resources, const Settings& settings, int code,
                              bool has_path_rows, bool has_calendar);

// That of one variant, still without its architectures.
KernelShape kernel_shape(const Simulation& variant, const ResourceChoices& resources);

}  // namespace manypaths
