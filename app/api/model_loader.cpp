#include "api/model_loader.hpp"

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "device/early_compile.hpp"
#include "device/kernel_shape.hpp"
#include "model/builds.hpp"
#include "model/catalog.hpp"
#include "model/fixed_axes.hpp"
#include "model/origin.hpp"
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

KernelShape likely_kernel(const ModelSource& source, const RunSpec& spec, int code) {
  const bool has_calendar = (!spec.times.empty() || !spec.max_dt.empty()) &&
                            read_file(source.file).find("MP_EVENTS") == std::string::npos;
  return {kernel_features(spec, spec, code, spec.has_path_parameters(), has_calendar) |
              (spec.bins.empty() || code == MP_CODE_DUALS ? 0 : MP_KERNEL_TALLIES),
          1U << code,
          1,
          {}};
}

namespace {

// The kernels to compile while g++ runs. There are none if the plan may call for others: for fixed
// lengths, or for as many constants as the bank has room for.
std::vector<KernelShape> likely_kernels(const ModelSource& source, const RunSpec& spec,
                                        const BuildOptions& options) {
  if (spec.params_memory == ParamsMemory::constant ||
      ((spec.awaits_parameters || !spec.parameters.empty()) &&
       !find_fixable_axes(read_quoted_includes(source.file)).empty())) {
    return {};
  }
  std::vector kernels{
      likely_kernel(source, spec, options.single > 0 ? MP_CODE_SINGLES : MP_CODE_DOUBLES)};
  if (options.derivatives && !spec.adjoint) {
    kernels.push_back(likely_kernel(source, spec, MP_CODE_DUALS));
  }
  return kernels;
}

Plugin compile_outdated(const OutdatedPlugin& outdated, const std::string& model,
                        BuildOptions options, const Events& events) {
  options.fused = outdated.is_fused;
  options.derivatives = outdated.has_derivatives && options.single == 0;
  try {
    Plugin plugin = compile_plugin(unpacked_source(model, outdated.files, outdated.definitions),
                                   options, events);
    if (!has_source(plugin, outdated.files)) {
      refuse("its source now includes other headers than those that it carries");
    }
    return plugin;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}. Build it again from its source with 'manypaths build', since that could "
                    "not be done here: {}",
                    outdated.what(), error.what()),
        error.details());
  }
}

Plugin open_built(const std::string& model, const BuildOptions& options, const Events& events) {
  std::optional<Plugin> plugin;
  try {
    plugin.emplace(find_plugin(model));
  } catch (const OutdatedPlugin& outdated) {
    return compile_outdated(outdated, model, options, events);
  }
  if (options.single == 0 || plugin->in_singles()) {
    return *plugin;
  }
  BuildOptions again = options;
  again.derivatives = false;
  again.fused = plugin->is_fused();
  again.is_cpu_only = plugin->origin().options().is_cpu_only;
  return compile_again(*plugin, again, events);
}

Plugin load(const std::string& model, const RunSpec& spec, BuildOptions options,
            const Events& events) {
  options = for_this_run(options, spec);
  const ModelSource source{model, model};
  const LikelyKernels likely = [&](const KernelStarter& start) {
    on_expected_gpu(likely_kernels(source, spec, options), spec)(start);
  };
  const Plugin plugin = is_source(model) ? compile_plugin(source, options, events, likely)
                                         : open_built(model, options, events);
  return options.single > 0 ? plugin.in_singles().value() : plugin;
}

}  // namespace

Plugin load_model(const std::string& model, const RunSpec& spec, const Events& events) {
  BuildOptions options = build_options_for(model, spec);
  options.single = spec.precision == Precision::float32 ? 1 : 0;
  options.derivatives =
      is_source(model) && options.single == 0 && !spec.sensitivities.empty() && !spec.differences;
  if (!options.derivatives) {
    return load(model, spec, options, events);
  }
  try {
    return load(model, spec, options, events);
  } catch (const InputError& error) {
    options.derivatives = false;
    Plugin plain = load(model, spec, options, {});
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
  RunSpec spec = spec_of(design);
  static_cast<ResourceChoices&>(spec) = resources;
  Plugin plugin = load(named.value_or(shipped.value_or("")), spec, options, events);
  check_source(stored, plugin.source(), named.value_or(name));
  return plugin;
}

// The model has already compiled without adjoint code. So an error here usually means that it keeps
// a value in a double where it should use Real.
void add_adjoint_code(Simulation& simulation, const ResourceChoices& resources,
                      const Events& events) {
  if (!simulation.has_adjoint_pass()) {
    return;
  }
  const Plugin plugin = simulation.plugin;
  BuildOptions options = for_this_run(plugin.origin().options(), resources);
  options.derivatives = false;
  options.single = 0;
  const LikelyKernels likely = on_expected_gpu({kernel_shape(simulation, resources)}, resources);
  plan_adjoint(simulation, [&](const std::string& definitions, bool is_final) {
    options.adjoint = definitions;
    try {
      return compile_again(plugin, options, events,
                           is_final && !options.is_cpu_only ? likely : nullptr);
    } catch (const CompileError& error) {
      throw InputError(fmt::format("with the adjoint pass's derivatives in place of Real, {}; use "
                                   "Real for every number that comes from a table or a parameter",
                                   error.what()),
                       error.details());
    }
  });
}

}  // namespace manypaths
