// What can be compiled for a run before its back end has started.
#pragma once

#include "device/resources.hpp"
#include "model/builds.hpp"

namespace manypaths {

// Leaves out the CPU code for vectors that this run will not use.
BuildOptions for_this_run(BuildOptions options, const ResourceChoices& resources);

// Gives the kernels the architecture of the run's GPU, if there is one, and starts CUDA on it.
LikelyKernels on_expected_gpu(std::vector<KernelShape> kernels, const ResourceChoices& resources);

}  // namespace manypaths
