// Putting a program on a processor.
#pragma once

#include "device/backend.hpp"

namespace manypaths {

// The limit counts the paths of all scenarios.
inline constexpr std::uint64_t max_job_paths = std::uint64_t{1} << 26;

// Makes pools if there are none, and gives their threads stacks that have room for the model.
Resources with_pools(Resources resources, const Plugin& plugin);

// If the automatic choice falls on the CPU, `obstacle` says why.
std::unique_ptr<Backend> choose_backend(const Workload& work, const Resources& resources,
                                        std::string& obstacle);

}  // namespace manypaths
