#include "model/builds.hpp"

#include "core/text.hpp"
#include "model/cache.hpp"
#include "model/origin.hpp"

namespace manypaths {
namespace {

// The builds to try in turn, since no one level of MP_SINGLE or MP_FUSED suits every model.
std::vector<BuildOptions> levels_to_try(BuildOptions options) {
  std::vector<BuildOptions> tries;
  const int last_single = options.single > 0 ? single_levels : 0;
  if (options.fused == first_fused_level_that_compiles) {
    for (options.fused = 1; options.fused < last_fused_level; ++options.fused) {
      options.single = std::min(options.fused, last_single);
      tries.push_back(options);
    }
  }
  for (options.single = std::min(1, last_single); options.single <= last_single; ++options.single) {
    tries.push_back(options);
  }
  return tries;
}

// An error that float64 has too is reported as it is.
template <class Build>
auto build_at_first_level(const BuildOptions& options, const Events& events, const Build& build) {
  std::string unfusable;
  std::optional<InputError> single_error;
  for (BuildOptions tried : levels_to_try(options)) {
    const bool may_unfuse = tried.fused != options.fused && tried.fused != last_fused_level;
    try {
      auto built = build(tried);
      if (!unfusable.empty() && !may_unfuse) {
        events.note(
            "--fused keeps this model's products and sums apart, since with a class as its Real, " +
            unfusable);
      }
      return built;
    } catch (const GpuToolchainError&) {
      throw;
    } catch (const InputError& error) {
      if (may_unfuse) {
        unfusable = tried.fused <= 2 ? error.what() : unfusable;
      } else if (tried.single == 0) {
        throw;
      } else if (!single_error) {
        single_error = error;
        tried.single = 0;
        build(tried);
      }
    }
  }
  throw InputError(
      fmt::format("in float32, {}; keep the model's numbers in Real, or use --precision double",
                  single_error.value().what()),
      single_error->details());
}

CacheReader load_into(std::optional<Plugin>& plugin, const std::shared_ptr<Origin>& origin) {
  return [&plugin, origin](const std::filesystem::path& file, const auto& /*inputs*/) {
    plugin.emplace(file, origin);
  };
}

std::optional<Plugin> find_plugin_in_cache(const ModelSource& source, const BuildOptions& options) {
  std::optional<Plugin> plugin;
  for (const BuildOptions& tried : levels_to_try(options)) {
    if (find_in_cache(PluginCompiler(source, tried),
                      load_into(plugin, std::make_shared<Origin>(source, tried)))) {
      break;
    }
  }
  return plugin;
}

}  // namespace

bool has_source(const Plugin& plugin, std::span<const Header> files) {
  return std::ranges::equal(plugin.files(), files, {}, &Header::text, &Header::text);
}

Plugin compile_plugin(const ModelSource& source, const BuildOptions& options, const Events& events,
                      const LikelyKernels& likely) {
  if (std::optional<Plugin> plugin = find_plugin_in_cache(source, options)) {
    return *plugin;
  }
  bool has_begun = false;
  return build_at_first_level(options, events, [&](const BuildOptions& tried) {
    const auto origin = std::make_shared<Origin>(source, tried);
    std::future<void> guessing;
    const auto starting = [&] {
      if (!std::exchange(has_begun, true)) {
        events.note((tried.adjoint.empty() ? "compiling " : "compiling the adjoint pass of ") +
                    source.name);
        // Finding the GPU takes a while, in which g++ can already work.
        if (likely) {
          guessing = std::async(std::launch::async, likely,
                                [&](const KernelShape& shape) { origin->start_kernel(shape); });
        }
      }
    };
    std::optional<Plugin> plugin;
    load_through_cache(PluginCompiler(source, tried), {starting, events.compiler_output},
                       load_into(plugin, origin));
    return plugin.value();
  });
}

Plugin compile_again(const Plugin& plugin, const BuildOptions& options, const Events& events,
                     const LikelyKernels& likely) {
  Origin& origin = plugin.origin();
  Origin::Sibling sibling = origin.sibling(options);
  if (sibling.error) {
    std::rethrow_exception(sibling.error);
  }
  if (!sibling.plugin) {
    const ModelSource source = origin.source(plugin);
    try {
      sibling.plugin = compile_plugin(source, options, events, likely);
    } catch (const CompileError&) {
      origin.keep_sibling(options, {std::nullopt, std::current_exception()});
      throw;
    }
    if (!has_source(*sibling.plugin, plugin.files())) {
      refuse("{} changed while it was being compiled; run it again", quote(source.name));
    }
    origin.keep_sibling(options, sibling);
  }
  return *sibling.plugin;
}

std::optional<Plugin> find_compiled(const Plugin& plugin, const BuildOptions& options) {
  Origin& origin = plugin.origin();
  Origin::Sibling sibling = origin.sibling(options);
  if (!sibling.plugin && !sibling.error) {
    sibling.plugin = find_plugin_in_cache(origin.source(plugin), options);
    if (!sibling.plugin || !has_source(*sibling.plugin, plugin.files())) {
      return std::nullopt;
    }
    origin.keep_sibling(options, sibling);
  }
  return sibling.plugin;
}

Built build_as_far_as_possible(const ModelSource& source, const BuildOptions& options,
                               const std::optional<KernelShape>& carried,
                               const std::filesystem::path& work, const Events& events) {
  const auto build_in = [&](const char* name, const std::optional<KernelShape>& kernels) {
    return build_at_first_level(options, events, [&](const BuildOptions& tried) {
      const std::filesystem::path folder =
          work / fmt::format("{}-{}-{}", name, tried.fused, tried.single);
      std::filesystem::create_directory(folder);
      return PluginCompiler(source, tried, kernels).build(folder);
    });
  };
  try {
    return build_in("all", carried);
  } catch (const GpuToolchainError& error) {
    events.alert(fmt::format("warning: the plugin gets no GPU code, since {}", error.what()));
    return build_in("cpu", std::nullopt);
  }
}

}  // namespace manypaths
