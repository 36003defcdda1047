// Plugins from their sources, through the cache.
#pragma once

#include "core/events.hpp"
#include "model/compiler.hpp"
#include "model/plugin.hpp"

namespace manypaths {

// Hands over each kernel that a run is likely to want, as soon as it is known.
using KernelStarter = std::function<void(const KernelShape&)>;
using LikelyKernels = std::function<void(const KernelStarter&)>;

// The headers' names depend on where they lay, so only their texts are compared.
bool has_source(const Plugin& plugin, std::span<const Header> files);

// Float32 code gets the first level of MP_SINGLE that suits the model. If g++ has to run, nvcc
// starts on the `likely` kernels meanwhile.
Plugin compile_plugin(const ModelSource& source, const BuildOptions& options, const Events& events,
                      const LikelyKernels& likely = {});

// Compiles the plugin's model with other options. A failure is remembered, and thrown again.
Plugin compile_again(const Plugin& plugin, const BuildOptions& options, const Events& events,
                     const LikelyKernels& likely = {});

// That build, if it is loaded or in the cache.
std::optional<Plugin> find_compiled(const Plugin& plugin, const BuildOptions& options);

// Builds in a new folder under `work`, with the `carried` kernels. If nvcc cannot be used, it warns
// and leaves them out.
Built build_as_far_as_possible(const ModelSource& source, const BuildOptions& options,
                               const std::optional<KernelShape>& carried,
                               const std::filesystem::path& work, const Events& events);

}  // namespace manypaths
