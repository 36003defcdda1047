#include "api/session.hpp"

#include <sys/stat.h>

#include "api/model_loader.hpp"
#include "core/arithmetic.hpp"
#include "core/files.hpp"
#include "device/cuda/gpu.hpp"
#include "device/placement.hpp"
#include "input/table_file.hpp"
#include "methods/run.hpp"
#include "model/catalog.hpp"
#include "model/toolchain.hpp"
#include "plan/continuation.hpp"
#include "plan/exercise.hpp"
#include "plan/fixed_lengths.hpp"
#include "plan/inputs.hpp"
#include "plan/restore.hpp"
#include "plan/single_trial.hpp"
#include "plan/soundness.hpp"
#include "spec/fields.hpp"
#include "store/additions.hpp"

namespace manypaths {
namespace {

// The inode, and the time of the last write.
std::array<std::int64_t, 3> stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return {static_cast<std::int64_t>(status.st_ino), status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

// A plugin knows the text of its source and headers, but not where they lay.
bool is_part_of(const Plugin& plugin, const std::string& file) {
  std::vector<std::string> texts{std::string(plugin.source())};
  for (const Header& header : plugin.headers().value_or(std::vector<Header>{})) {
    texts.push_back(header.text);
  }
  return std::ranges::any_of(texts, [&](const std::string& text) {
    std::error_code absent;
    return std::filesystem::file_size(file, absent) == text.size() && try_read_file(file) == text;
  });
}

// The files that the options name, which can be checked before any is read.
std::vector<std::string> named_inputs(const std::string& model, const RunSpec& spec) {
  std::vector<std::string> sources = spec.parameter_files;
  sources.insert(sources.end(), {find_shipped_plugin(model) ? "" : model, spec.scenario_file,
                                 spec.path_parameter_file, spec.data_file});
  for (const std::string& table : spec.table_files) {
    sources.push_back(table.substr(table.find('=') + 1));
  }
  for (std::string& source : sources) {
    source = TableSource(source).file;
  }
  return sources;
}

// A run replaces both its result and its partial file.
void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs,
                       const Plugin* plugin = nullptr) {
  for (const std::string& replaced : {output, OutputFile::partial_name(output).string()}) {
    const auto is_replaced = [&](const std::string& input) {
      std::error_code absent;
      return std::filesystem::equivalent(replaced, input, absent);
    };
    if (std::ranges::any_of(inputs, is_replaced) ||
        (plugin != nullptr && (is_replaced(plugin->file()) || is_part_of(*plugin, replaced)))) {
      refuse("{} is an input of this run; choose another name for the result", quote(replaced));
    }
  }
}

// A search that met its tolerance has fewer paths than the cap that it was asked for.
bool asks_for_no_more(const Design& design, std::optional<std::uint64_t> paths) {
  return !paths || *paths == (design.islands > 0 ? design.leaf() : design.paths) ||
         *paths == design.tolerance_cap;
}

void check_can_resume(const StoredResult& stored, bool is_partial,
                      std::optional<std::uint64_t> paths) {
  const std::string& name = stored.reader().name();
  if (!is_partial && !stored.is_whole()) {
    refuse("{} is an unfinished run under a finished one's name; rename it to {}", quote(name),
           quote(name + ".partial"));
  }
  if (const Design& design = stored.results().design;
      is_partial && !asks_for_no_more(design, paths)) {
    refuse("{} is on its way to {}; finish it without --paths, and then extend it", quote(name),
           counted(design.paths, "path"));
  }
}

void check_suits_population(const RunSpec& spec) {
  for (const SpecField& field : spec_fields()) {
    const bool is_of_runs = (field.role == FieldRole::results && field.name != "outputs") ||
                            field.name == "tolerance" || field.name == "shard" ||
                            field.name == "train-paths";
    if (is_of_runs && spec.has(field.name)) {
      refuse("--{} applies to a whole run, and not to paths that are steered", field.name);
    }
  }
  if (spec.scenarios || !spec.scenario_file.empty() || !spec.sweeps.empty()) {
    refuse("paths that are steered have one scenario; let parameters vary with --path-params");
  }
  if (spec.generator == Generator::sobol) {
    refuse("--generator sobol plans a whole path at once, so its paths cannot be steered");
  }
}

// A command does this before its work begins, while a signal still ends it at once.
void compile_kernels(const Simulation& simulation, const Resources& resources) {
  if (wants_gpu(simulation.plugin, resources)) {
    std::string obstacle;
    choose_backend(simulation, with_pools(resources, simulation), obstacle);
  }
}

RunOptions options_for(const RunCall& call, const ResourceChoices& choices,
                       const std::shared_ptr<Pools>& pools) {
  if (!(call.checkpoint_seconds > 0)) {
    refuse("--checkpoint is {}, but must be above 0", call.checkpoint_seconds);
  }
  return {{choices, pools, call.stop, &call.events},
          call.checkpoint_seconds,
          call.command_line,
          {},
          {},
          call.events};
}

}  // namespace

// A source with headers of its own is left to the cache on the disk, which follows those too.
Plugin Session::load(const std::string& model, const RunSpec& spec, const Events& events) {
  const std::string key =
      fmt::format("{} {} {} {} {} {}", model, name_of(spec.precision), spec.fused, spec.debug,
                  !spec.sensitivities.empty() && !spec.differences, spec.simd);
  const auto found = models_.find(key);
  if (found != models_.end() && !found->second.has_headers &&
      found->second.stamp == stamp_of(found->second.file)) {
    return found->second.plugin;
  }
  const std::filesystem::path file =
      is_source(model) ? std::filesystem::path(model) : find_plugin(model);
  const auto stamp = stamp_of(file);
  for (const auto& [earlier_key, earlier] : models_) {
    if (!is_source(model) && earlier.file == file && earlier.stamp[0] == stamp[0] &&
        earlier.stamp != stamp) {
      refuse(
          "the plugin {} was written to while this process had it loaded; remove it before putting "
          "a new one there",
          quote(file.string()));
    }
  }
  Plugin plugin = load_model(model, spec, events);
  // The earlier copy has its kernels loaded.
  if (found != models_.end() && is_source(model) && found->second.plugin.file() == plugin.file()) {
    plugin = found->second.plugin;
  }
  models_.insert_or_assign(
      key, LoadedModel{plugin, file, stamp, is_source(model) && plugin.files().size() > 1});
  return plugin;
}

Simulation Session::plan(const std::string& model, RunSpec spec, const Resources& resources,
                         const Events& events, bool may_fix_lengths) {
  Simulation simulation = plan_simulation(load(model, spec, events), spec, resources);
  if (may_fix_lengths) {
    fix_axis_lengths(simulation, resources, events);
  }
  refuse_if_unsound(simulation);
  const bool could_go_forwards =
      simulation.adjoint && !spec.adjoint && simulation.table_sensitivities.empty();
  try {
    // The GPU is worth more than the pass.
    if (could_go_forwards && !find_nvcc() && wants_gpu(simulation.plugin, resources)) {
      refuse("{}", no_nvcc);
    }
    add_adjoint_code(simulation, resources, events);
    return simulation;
  } catch (const InputError& error) {
    if (!could_go_forwards) {
      throw;
    }
    events.note(fmt::format("taking pathwise derivatives, since there can be no adjoint pass: {}",
                            error.what()));
  }
  spec.pathwise = true;
  return plan(model, spec, resources, events, may_fix_lengths);
}

// The caller's own stack does for a small model, which saves handing the work over.
void Session::with_stack_for(const Plugin& plugin, const std::function<void()>& work) {
  if (plugin.stack_bytes() <= (2 << 20) + (128 << 10)) {
    work();
  } else {
    pools_->threads.reserve_stacks(plugin.stack_bytes());
    ThreadPool::Task(pools_->threads, work).get();
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed, which clang-tidy 19 misses.
RunResult Session::run(const std::string& model, RunSpec spec, const RunCall& call) {
  const DefaultArithmetic arithmetic;
  Communicator alone;
  Communicator& ranks = call.communicator != nullptr ? *call.communicator : alone;
  complete_spec(spec);
  RunOptions options = options_for(call, spec, pools_);
  if (!call.file.empty() && ranks.leads()) {
    if (call.file == "-" || call.file.ends_with(".csv")) {
      refuse("-o is {}, but {} writes an HDF5 file; 'manypaths export' turns that into CSV",
             quote(call.file), spec.method);
    }
    check_is_no_input(call.file, named_inputs(model, spec));
    OutputFile::check_name(call.file, call.replaces_file);
  }
  read_parameter_files(spec);
  inherit_from_saved_run(spec);
  const Plugin plugin = load(model, spec, call.events);
  RunResult result{.results = {}, .paths = {}, .has_written = !call.file.empty()};
  with_stack_for(plugin, [&] {
    Simulation simulation = plan(model, spec, options.resources, call.events, true);
    if (call.communicator != nullptr) {
      compile_kernels(simulation, options.resources);
    }
    if (!ranks.leads()) {
      serve(ranks, std::move(simulation), options.resources);
    }
    if (!call.file.empty()) {
      check_is_no_input(call.file, simulation.notes.input_files(), &plugin);
    }
    options.arguments = repeatable_arguments(model, std::move(spec), simulation.seed);
    options.memory = &result.paths;
    call.events.computing();
    std::optional<OutputFile> output;
    if (!call.file.empty()) {
      output.emplace(call.file, call.replaces_file);
    }
    result.results =
        Run(ranks, std::move(simulation), output ? &*output : nullptr, std::move(options)).start();
  });
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed, which clang-tidy 19 misses.
std::unique_ptr<Population> Session::start(const std::string& model, RunSpec spec,
                                           const Events& events) {
  const DefaultArithmetic arithmetic;
  check_suits_population(spec);
  spec.train_paths = 0;
  complete_spec(spec);
  read_parameter_files(spec);
  inherit_from_saved_run(spec);
  const Plugin plugin = load(model, spec, events);
  std::unique_ptr<Population> population;
  with_stack_for(plugin, [&] {
    const Resources resources{spec, {}, {}, &events};
    population =
        std::make_unique<Population>(plan(model, spec, resources, events, false), resources);
  });
  if (!population->why_not_gpu().empty()) {
    events.note("running on the CPU, since " + population->why_not_gpu());
  }
  return population;
}

RunResult Session::resume(const std::optional<std::string>& model,
                          std::optional<std::uint64_t> paths, const ResourceChoices& choices,
                          const RunCall& call, const ResultOpener& open) {
  const DefaultArithmetic arithmetic;
  Communicator alone;
  Communicator& ranks = call.communicator != nullptr ? *call.communicator : alone;
  RunOptions options = options_for(call, choices, pools_);
  const std::string& name = call.file;
  const std::filesystem::path partial = OutputFile::partial_name(name);
  OutputFile output(name, call.replaces_file);
  const bool is_partial = ranks.leads() ? output.reopen() : std::filesystem::exists(partial);
  if (!is_partial && !ranks.leads() && !std::filesystem::exists(name)) {
    refuse("{} cannot be seen from here; resume needs it on a disk that every rank can read",
           quote(partial.string()));
  }
  if (!is_partial && !std::filesystem::exists(name)) {
    refuse("there is neither {} nor {}, so nothing to resume; start the run anew", quote(name),
           quote(partial.string()));
  }
  const StoredResult stored = open(is_partial ? partial.string() : name);
  const Results& earlier = stored.results();
  check_can_resume(stored, is_partial, paths);
  RunResult result;
  if (!is_partial && asks_for_no_more(earlier.design, paths)) {
    result.results = earlier;
    result.results.resumed_path_steps = read_conclusion(stored).path_steps();
    call.events.note(name + " is already whole");
    return result;
  }
  const Plugin plugin = load_stored_model(stored, model, options.resources, call.events);
  with_stack_for(plugin, [&] {
    Simulation simulation = restore_simulation(stored, plugin);
    if (!is_partial) {
      lengthen(simulation, paths.value());
      // More paths may show a bias that the first ones did not. The file keeps its own notes.
      Simulation longer = simulation;
      note_rounding(longer, options.resources);
      refuse_if_unsound(longer);
    }
    fit_exercise_rules(simulation, options.resources);
    add_adjoint_code(simulation, options.resources, call.events);
    fix_axis_lengths(simulation, options.resources, call.events);
    if (call.communicator != nullptr) {
      compile_kernels(simulation, options.resources);
    }
    if (!ranks.leads()) {
      serve(ranks, std::move(simulation), options.resources);
    }
    options.command_line =
        earlier.texts.at("command_line") + (is_partial ? "" : "; " + call.command_line);
    options.arguments = earlier.arguments;
    output.expect_to_replace(is_partial ? earlier.texts.at("replaces") : output.mark_of_target());
    output.edit_drafts_with([&](const auto& draft) { copy_additions(stored, draft); });
    call.events.computing();
    Run run(ranks, std::move(simulation), &output, std::move(options));
    result.results = is_partial ? run.resume(stored) : run.extend(stored);
  });
  result.has_written = true;
  return result;
}

}  // namespace manypaths
