#include "api/model_loader.hpp"

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "device/early_compile.hpp"
#include "device/kernel_shape.hpp"
#include "model/builds.hpp"
#include "model/cache.hpp"
#include "model/catalog.hpp"
#include "model/fixed_axes.hpp"
#include "model/origin.hpp"
#include "plan/restore.hpp"

namespace manypaths {

bool is_source(const std::string& model) {
  return model.ends_with(".cpp") || model.ends_with(".cc") || model.ends_with(".cxx") ||
         is_sbml(model);
}

ModelSource source_of(const std::string& model, Kinetics kinetics) {
  return {model, is_sbml(model) ? store_source(translate_sbml(model, kinetics))
                                : std::filesystem::path(model)};
}

BuildOptions build_options_for(const std::string& model, const RunSpec& spec) {
  if (spec.debug && !is_source(model)) {
    refuse("--debug applies to a model's .cpp source, but {} is already built", quote(model));
  }
  if (spec.has("kinetics") && !is_sbml(model)) {
    refuse("--kinetics applies to an SBML file, whose name ends in .xml or .sbml, and not to {}",
           quote(model));
  }
  BuildOptions options;
  options.debug = spec.debug;
  options.path_rows = is_source(model) && spec.methods.traits().makes_rows;
  options.fused = spec.fused ? first_fused_level_that_compiles : 0;
  return options;
}

KernelShape likely_kernel(const ModelSource& source, const RunSpec& spec, int code) {
  const std::string text = read_file(source.file);
  const bool has_calendar =
      (!spec.times.empty() || !spec.max_dt.empty()) && !has(text, "MP_EVENTS");
  const bool repeats = has(text, "mp::again") || has(text, "mp::Solver");
  const std::uint32_t features = spec.methods.traits().kernel_features |
                                 (spec.outputs.check_step ? MP_FEATURE_SHAPED_NOISE : 0);
  const PathProgram guess{
      .plugin = {},
      .features = code == MP_CODE_DUALS ? features & ~MP_KERNEL_SCORES : features,
      .noise = spec.noise,
      .has_path_rows = spec.has_path_parameters() || spec.methods.traits().makes_rows};
  return {kernel_features(guess, spec.resources, code, has_calendar) |
              (repeats ? MP_FEATURE_REPEATS : 0),
          1U << code,
          1,
          {}};
}

namespace {

// The kernels to compile while g++ runs. There are none if the plan may call for others: for fixed
// lengths, or for as many constants as the bank has room for.
std::vector<KernelShape> likely_kernels(const ModelSource& source, const RunSpec& spec,
                                        const BuildOptions& options) {
  if (spec.resources.params_memory == ParamsMemory::constant ||
      ((spec.awaits_parameters || !spec.parameters.empty() || spec.has_unread_book()) &&
       !find_fixable_axes(read_quoted_includes(source.file)).empty())) {
    return {};
  }
  std::vector kernels{
      likely_kernel(source, spec, options.single > 0 ? MP_CODE_SINGLES : MP_CODE_DOUBLES)};
  if (options.derivatives && spec.methods.traits().duals == DualUse::paths) {
    kernels.push_back(likely_kernel(source, spec, MP_CODE_DUALS));
  }
  return kernels;
}

Plugin compile_outdated(const OutdatedPlugin& outdated, const std::string& model,
                        BuildOptions options, const Events& events) {
  options.fused = outdated.is_fused ? first_fused_level_that_compiles : options.fused;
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

LikelyKernels likely_for(const ModelSource& source, const RunSpec& spec,
                         const BuildOptions& options) {
  return [source, &spec, options](const KernelStarter& start) {
    on_expected_gpu(likely_kernels(source, spec, options), spec.resources)(start);
  };
}

Plugin open_built(const std::string& model, const RunSpec& spec, BuildOptions options,
                  const Events& events) {
  std::optional<Plugin> plugin;
  try {
    plugin.emplace(find_plugin(model));
  } catch (const OutdatedPlugin& outdated) {
    return compile_outdated(outdated, model, options, events);
  }
  if ((options.single == 0 || plugin->in_singles()) && (options.fused == 0 || plugin->is_fused())) {
    return *plugin;
  }
  const BuildOptions& own = plugin->origin().options();
  options.derivatives =
      own.derivatives && options.single == 0 && spec.methods.traits().duals != DualUse::nothing;
  options.fused = plugin->is_fused() ? first_fused_level_that_compiles : options.fused;
  options.is_cpu_only = own.is_cpu_only;
  return compile_again(*plugin, options, events,
                       likely_for(plugin->origin().source(*plugin), spec, options));
}

Plugin load(const std::string& model, const RunSpec& spec, BuildOptions options,
            const Events& events) {
  options = for_this_run(options, spec.resources);
  const ModelSource source = source_of(model, spec.kinetics);
  const Plugin plugin =
      is_source(model) ? compile_plugin(source, options, events, likely_for(source, spec, options))
                       : open_built(model, spec, options, events);
  return options.single > 0 ? plugin.in_singles().value() : plugin;
}

// Returns the kinetics under which the SBML file translates to the result's source. Refuses a file
// that translates to any other source.
Kinetics stored_kinetics(const StoredResult& stored, const std::string& file) {
  const std::string equations = translate_sbml(file, Kinetics::ode);
  const std::string& source = stored.model_source();
  const Kinetics kinetics = split(equations, '\n')[0] == split(source, '\n')[0]
                                ? Kinetics::ode  // the first line of a source says which it is
                                : Kinetics::exact;
  check_source(stored, kinetics == Kinetics::ode ? equations : translate_sbml(file, kinetics),
               file);
  return kinetics;
}

}  // namespace

Plugin load_model(const std::string& model, const RunSpec& spec, const Events& events) {
  BuildOptions options = build_options_for(model, spec);
  options.single = spec.precision == Precision::float32 ? 1 : 0;
  options.derivatives =
      is_source(model) && options.single == 0 && spec.methods.traits().duals != DualUse::nothing;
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
  if (results.texts.at("same_bits") == "off: a fused build") {
    refuse(
        "{} cannot be recomputed, since its numbers are from the --fused of version 0.2.0 or "
        "earlier, "
        "which depended on the compiler; use that version, or run it anew",
        quote(stored.reader().name()));
  }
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
  if (named && is_source(*named) && !is_sbml(*named)) {
    const std::optional<std::string> source = try_read_file(*named, 16 << 20);
    if (!source) {
      refuse("cannot read {}: {}", quote(*named), system_reason());
    }
    check_source(stored, *source, *named);
  }
  BuildOptions options;
  options.fused = results.counts.at("fused") != 0 ? first_fused_level_that_compiles : 0;
  const Plan& plan = results.plan;
  options.derivatives = plan.methods.traits().duals != DualUse::nothing;
  options.single = plan.model.precision == Precision::float32 ? 1 : 0;
  options.path_rows = named && is_source(*named) && plan.methods.traits().makes_rows;
  RunSpec spec = spec_of(plan);
  spec.resources = resources;
  if (named && is_sbml(*named)) {
    spec.kinetics = stored_kinetics(stored, *named);
  }
  Plugin plugin = load(named.value_or(shipped.value_or("")), spec, options, events);
  check_source(stored, plugin.source(), named.value_or(name));
  return plugin;
}

Plan with_methods_code(Plan plan, const Resources& resources, const Events& events) {
  for (Method* method : plan.methods.used()) {
    method->add_code(resources, events, plan);
  }
  return plan;
}

}  // namespace manypaths
