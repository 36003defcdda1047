#include "api/model_loader.hpp"

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "device/cpu/processor.hpp"
#include "model/cache.hpp"
#include "model/catalog.hpp"
#include "model/toolchain.hpp"
#include "plan/adjoint.hpp"
#include "plan/restore.hpp"

namespace manypaths {

bool is_source(const std::string& model) {
  return model.ends_with(".cpp") || model.ends_with(".cc") || model.ends_with(".cxx");
}

BuildOptions build_options_for(const std::string& model, const RunSpec& spec) {
  if ((spec.debug || spec.fused) && !is_source(model)) {
    refuse("--{} applies to a model's .cpp source, but {} is already built",
           spec.debug ? "debug" : "fused", quote(model));
  }
  BuildOptions options;
  options.debug = spec.debug;
  options.fused = spec.fused;
  return options;
}

namespace {

// Nothing for any other plugin, which may have been built with definitions that its source does not
// show.
std::optional<std::string> shipped_source_of(const Plugin& plugin) {
  const std::filesystem::path source =
      installation_folder() / "share/manypaths/models" / (plugin.name() + ".cpp");
  return try_read_file(source) == plugin.source() ? std::optional(source.string()) : std::nullopt;
}

}  // namespace

std::string with_singles_if_asked(const std::string& model, const BuildOptions& options) {
  if (options.single == 0 || is_source(model)) {
    return model;
  }
  const Plugin plugin(find_plugin(model));
  if (plugin.in_singles()) {
    return model;
  }
  const std::optional<std::string> source = shipped_source_of(plugin);
  if (!source) {
    refuse("the plugin {} has no float32 code; give its source, or build it with --single",
           quote(plugin.file().string()));
  }
  return *source;
}

std::uint64_t kernel_for(const RunSpec& spec) {
  return kernel_features(spec, spec, spec.has_path_parameters(),
                         !spec.times.empty() || spec.needs_calendar);
}

std::string architecture_of(const Gpu& gpu) {
  return fmt::format("{}{}-real", gpu.major, gpu.minor);
}

namespace {

// Tries the levels of MP_SINGLE in turn, since no one of them suits every model. An error that
// float64 has too is reported as it is.
template <class Build>
auto build_with_singles(BuildOptions options, const Build& build) {
  std::optional<InputError> first_error;
  for (options.single = 1; options.single <= single_levels; ++options.single) {
    try {
      return build(options);
    } catch (const GpuToolchainError&) {
      throw;
    } catch (const InputError& error) {
      if (!first_error) {
        first_error = error;
        BuildOptions plain = options;
        plain.single = 0;
        build(plain);
      }
    }
  }
  throw InputError(
      fmt::format("in float32, {}; keep the model's numbers in Real, or use --precision double",
                  first_error->what()),
      first_error->details());
}

Plugin compile_through_cache(const std::string& source, BuildOptions options,
                             const CompileEvents& events) {
  if (options.single == 0) {
    return load_through_cache(Compiler(source, options), events);
  }
  for (options.single = 1; options.single <= single_levels; ++options.single) {
    if (std::optional<Plugin> plugin = find_in_cache(Compiler(source, options))) {
      return *plugin;
    }
  }
  events.starting();
  return build_with_singles(options, [&](const BuildOptions& tried) {
    return load_through_cache(Compiler(source, tried), {[] {}, events.finished});
  });
}

// `kernel` has the features of the one that the run needs.
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed, which clang-tidy 19 misses.
Plugin find_or_compile(const std::string& model, BuildOptions options,
                       const ResourceChoices& resources, std::uint64_t kernel,
                       const Events& events) {
  if (!is_source(model)) {
    return Plugin(find_plugin(model));
  }
  options.only_single = true;

  const std::vector<Gpu> gpus =
      resources.kind == BackendKind::cpu ? std::vector<Gpu>{} : find_gpus().gpus;
  const bool has_gpu = resources.device < std::ssize(gpus);
  if (has_gpu && (resources.kind == BackendKind::cuda || find_nvcc())) {
    options.architectures = {architecture_of(gpus[resources.device])};
    options.only_kernel = kernel;
    options.large_blocks = resources.block_size > 256;
  } else {
    options.simd_levels = {simd_level(resources)};
    if (has_gpu) {
      events.note(fmt::format("compiling for the CPU only, since {}", no_nvcc));
    }
  }
  const auto starting = [&] {
    events.note((options.adjoint.empty() ? "compiling " : "compiling the adjoint pass of ") +
                model);
  };

  try {
    return compile_through_cache(model, options, {starting, events.compiler_output});
  } catch (const GpuToolchainError& error) {
    if (resources.kind == BackendKind::cuda) {
      throw;
    }
    events.note(fmt::format("compiling for the CPU only, since {}", error.what()));
    ResourceChoices cpu = resources;
    cpu.kind = BackendKind::cpu;
    options.architectures.clear();
    options.only_kernel = 0;
    return find_or_compile(model, options, cpu, kernel, {});
  }
}

// The model has already compiled without adjoint code. So an error here usually means that it keeps
// a value in a double where it should use Real.
Plugin compile_adjoint(const std::string& source, const BuildOptions& options,
                       const ResourceChoices& resources, std::uint64_t kernel,
                       const Events& events) {
  try {
    return find_or_compile(source, options, resources, kernel, events);
  } catch (const CompileError& error) {
    throw InputError(fmt::format("with the adjoint pass's derivatives in place of Real, {}; use "
                                 "Real for every number that comes from a table or a parameter",
                                 error.what()),
                     error.details());
  }
}

Plugin load(const std::string& model, const BuildOptions& options, const ResourceChoices& resources,
            std::uint64_t kernel, const Events& events) {
  Plugin plugin =
      find_or_compile(with_singles_if_asked(model, options), options, resources, kernel, events);

  return options.single > 0 ? plugin.in_singles().value() : plugin;
}

}  // namespace

Plugin load_model(const std::string& model, const RunSpec& spec, const Events& events) {
  const std::uint64_t kernel = kernel_for(spec);
  BuildOptions options = build_options_for(model, spec);
  options.single = spec.precision == Precision::float32 ? 1 : 0;
  options.derivatives =
      is_source(model) && options.single == 0 && !spec.sensitivities.empty() && !spec.differences;
  if (!options.derivatives) {
    return load(model, options, spec, kernel, events);
  }
  try {
    return load(model, options, spec, kernel, events);
  } catch (const InputError& error) {
    options.derivatives = false;
    Plugin plain = load(model, options, spec, kernel, {});
    events.note(fmt::format("taking differences, since with derivatives in place of Real, {}",
                            error.what()));
    return plain;
  }
}

Plugin load_stored_model(const StoredResult& stored, const std::optional<std::string>& named,
                         ResourceChoices& resources, const Events& events) {
  const Results& results = stored.results();
  if (const std::string& same_bits = results.texts.at("same_bits"); same_bits != "on") {
    const std::string& backend = results.texts.at("backend");
    const BackendKind own = backend == "cuda" ? BackendKind::cuda : BackendKind::cpu;
    if ((resources.kind != BackendKind::automatic && resources.kind != own) ||
        (own == BackendKind::cuda && find_gpus().gpus.empty())) {
      refuse(
          "{} can only be recomputed on its own back end, {}, since its same-bits guarantee is {}",
          quote(stored.reader().name()), printable(backend), printable(same_bits));
    }
    resources.kind = own;
  }

  const std::string& name = results.texts.at("model");
  const std::optional<std::filesystem::path> shipped = find_shipped_plugin(name);
  if (!named && !shipped) {
    refuse(
        "{} is a run of {}, which is not a shipped model; name its source or plugin with --model",
        quote(stored.reader().name()), quote(name));
  }
  if (named && is_source(*named)) {
    const std::optional<std::string> source = try_read_file(*named, 16 << 20);
    if (!source) {
      refuse("cannot read {}: {}", quote(*named), system_reason());
    }
    check_source(stored, *source, *named);
  }
  BuildOptions options;
  options.fused = results.counts.at("fused") != 0;
  const Design& design = results.design;
  options.derivatives = design.carries_derivatives(1) || design.has_adjoint_pass();
  options.single = design.precision == Precision::float32 ? 1 : 0;
  Plugin plugin = load(named.value_or(shipped.value_or("")), options, resources,
                       kernel_features(resources, design, design.path_parameters.has_value(),
                                       !design.calendar.empty()),
                       events);
  check_source(stored, plugin.source(), named.value_or(name));
  return plugin;
}

void add_adjoint_code(Simulation& simulation, const std::string& model,
                      const ResourceChoices& resources, const Events& events) {
  if (!simulation.has_adjoint_pass()) {
    return;
  }
  const std::optional<std::string> source =
      is_source(model) ? model : shipped_source_of(simulation.plugin);
  if (!source) {
    refuse(
        "an adjoint pass is compiled for the run, and needs the model's source in place of the "
        "plugin {}",
        quote(simulation.plugin.file().string()));
  }
  BuildOptions options;
  options.fused = simulation.plugin.is_fused();
  const std::uint64_t kernel =
      kernel_features(resources, simulation, false, !simulation.calendar.empty());
  plan_adjoint(simulation, [&](const std::string& flags) {
    options.adjoint = flags;
    Plugin plugin = compile_adjoint(*source, options, resources, kernel, events);
    if (plugin.source() != simulation.plugin.source()) {
      refuse("{} changed while it was being compiled; run it again", quote(*source));
    }
    return plugin;
  });
}

Built build_as_far_as_possible(const std::filesystem::path& source, BuildOptions options,
                               const std::filesystem::path& work, const Events& events) {
  const auto build_in = [&](const char* name) {
    const auto build = [&](const BuildOptions& tried) {
      const std::filesystem::path folder = work / fmt::format("{}-{}", name, tried.single);
      std::filesystem::create_directory(folder);
      return Compiler(source, tried).build(folder);
    };
    return options.single > 0 ? build_with_singles(options, build) : build(options);
  };
  try {
    return build_in("all");
  } catch (const GpuToolchainError& error) {
    events.alert(fmt::format("warning: the plugin gets no GPU code, since {}", error.what()));
    options.architectures.clear();
    return build_in("cpu");
  }
}

}  // namespace manypaths
