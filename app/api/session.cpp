#include "api/session.hpp"

#include <sys/stat.h>

#include "api/model_loader.hpp"
#include "core/arithmetic.hpp"
#include "core/files.hpp"
#include "device/cuda/gpu.hpp"
#include "device/placement.hpp"
#include "input/table_file.hpp"
#include "model/catalog.hpp"
#include "plan/continuation.hpp"
#include "plan/fixed_lengths.hpp"
#include "plan/float32_bias.hpp"
#include "plan/inputs.hpp"
#include "plan/option_table.hpp"
#include "plan/planning.hpp"
#include "plan/restore.hpp"
#include "plan/row_code.hpp"
#include "plan/soundness.hpp"
#include "run/run.hpp"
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
  std::vector<std::string> sources{find_shipped_plugin(model) ? "" : model};
  for (const RunOption& option : run_options()) {
    // A result may be replaced by its own continuation.
    if (option.value == "FILE" && option.name != "initial") {
      std::ranges::move(texts_of(option.codec.get(spec)), std::back_inserter(sources));
    }
  }
  for (const std::string& table : spec.table_files) {
    sources.push_back(table.substr(table.find('=') + 1));
  }
  for (std::string& source : sources) {
    source = TableSource(source).file;
  }
  return sources;
}

// A run replaces its result, its partial file and its spool.
void check_is_no_input(const std::string& output, const std::vector<std::string>& inputs,
                       const Plugin* plugin = nullptr) {
  for (const std::string& replaced : {output, OutputFile::partial_name(output).string(),
                                      OutputFile::spool_name(output).string()}) {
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

// A search that met its goal has fewer paths than the cap that it was asked for.
bool asks_for_no_more(const Plan& plan, std::optional<std::uint64_t> paths) {
  return !paths ||
         *paths == (plan.sampling.islands > 0 ? plan.sampling.leaf() : plan.sampling.paths) ||
         *paths == plan.sampling.cap;
}

void check_can_resume(const StoredResult& stored, bool is_partial,
                      std::optional<std::uint64_t> paths) {
  const std::string& name = stored.reader().name();
  if (!is_partial && !stored.is_whole()) {
    refuse("{} is an unfinished run under a finished one's name; rename it to {}", quote(name),
           quote(name + ".partial"));
  }
  if (const Plan& plan = stored.results().plan; is_partial && !asks_for_no_more(plan, paths)) {
    refuse("{} is on its way to {}; finish it without --paths, and then extend it", quote(name),
           counted(plan.sampling.paths, "path"));
  }
}

void check_suits_population(const RunSpec& spec) {
  for (const RunOption& field : run_options()) {
    const bool is_of_runs = (field.role == OptionRole::results && field.name != "outputs") ||
                            field.name == "shard" || (field.is_of_method && field.commands.empty());
    if (is_of_runs && spec.has(field.name)) {
      refuse("--{} applies to a whole run, and not to paths that are steered", field.name);
    }
  }
  if (spec.array("scenarios") != nullptr || !spec.scenario_file.empty() || !spec.sweeps.empty()) {
    refuse("paths that are steered have one scenario; let parameters vary with --path-params");
  }
  if (spec.noise.generator == Generator::sobol) {
    refuse("--generator sobol plans a whole path at once, so its paths cannot be steered");
  }
}

// A command does this before its work begins, while a signal still ends it at once.
void compile_kernels(const Plan& plan, const Resources& resources) {
  if (wants_gpu(plan.model.plugin, resources)) {
    std::string obstacle;
    choose_backend(plan.workload(), with_pools(resources, plan.model.plugin), obstacle);
  }
}

RunSetup setup_for(const RunCall& call, const ResourceChoices& choices,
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
      fmt::format("{} {} {} {} {} {} {} {}", model, name_of(spec.precision), spec.fused, spec.debug,
                  spec.methods.traits().duals != DualUse::nothing, spec.resources.simd,
                  spec.methods.traits().makes_rows,
                  spec.has("kinetics") ? static_cast<int>(spec.kinetics) : -1);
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

Plan Session::plan_for(const std::string& model, RunSpec spec, const Resources& resources,
                       const Events& events) {
  Plan plan = plan_run(load(model, spec, events), spec, resources);
  if (!spec.is_steered) {
    plan = with_fixed_lengths(with_row_code(std::move(plan), resources, events), resources, events);
  }
  refuse_if_unsound(Trial(plan, resources));
  const Methods methods = plan.methods;
  try {
    return with_methods_code(std::move(plan), resources, events);
  } catch (const InputError& error) {
    if (std::ranges::none_of(methods.used(), [&](const Method* method) {
          return method->fall_back(error, events, spec);
        })) {
      throw;
    }
  }
  return plan_for(model, std::move(spec), resources, events);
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
  RunSetup setup = setup_for(call, spec.resources, pools_);
  if (!call.file.empty() && ranks.leads()) {
    if (call.file == "-" || call.file.ends_with(".csv")) {
      refuse("-o is {}, but {} writes an HDF5 file; 'manypaths export' turns that into CSV",
             quote(call.file), spec.methods.command());
    }
    check_is_no_input(call.file, named_inputs(model, spec));
    OutputFile::check_name(call.file, call.replaces_file);
  }
  read_parameter_files(spec);
  inherit_from_saved_run(spec);
  const Plugin plugin = load(model, spec, call.events);
  RunResult result{.results = {}, .paths = {}, .has_written = !call.file.empty()};
  with_stack_for(plugin, [&] {
    Plan plan = plan_for(model, spec, setup.resources, call.events);
    if (call.communicator != nullptr) {
      compile_kernels(plan, setup.resources);
    }
    if (!ranks.leads()) {
      serve(ranks, std::move(plan), setup.resources);
    }
    if (!call.file.empty()) {
      check_is_no_input(call.file, plan.notes.input_files(), &plugin);
    }
    setup.arguments = repeatable_arguments(model, std::move(spec), plan.noise.seed);
    setup.memory = &result.paths;
    call.events.computing();
    std::optional<OutputFile> output;
    if (!call.file.empty()) {
      output.emplace(call.file, call.replaces_file);
    }
    result.results =
        Run(ranks, std::move(plan), output ? &*output : nullptr, std::move(setup)).start();
  });
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is changed, which clang-tidy 19 misses.
std::unique_ptr<Population> Session::start(const std::string& model, RunSpec spec,
                                           const Events& events) {
  const DefaultArithmetic arithmetic;
  check_suits_population(spec);
  spec.is_steered = true;
  complete_spec(spec);
  read_parameter_files(spec);
  inherit_from_saved_run(spec);
  const Plugin plugin = load(model, spec, events);
  std::unique_ptr<Population> population;
  with_stack_for(plugin, [&] {
    const Resources resources{spec.resources, {}, {}, &events};
    population = std::make_unique<Population>(plan_for(model, spec, resources, events), resources);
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
  RunSetup setup = setup_for(call, choices, pools_);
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
  if (!is_partial && asks_for_no_more(earlier.plan, paths)) {
    result.results = earlier;
    result.results.resumed_path_steps = read_conclusion(stored).path_steps();
    call.events.note(name + " is already whole");
    return result;
  }
  const Plugin plugin = load_stored_model(stored, model, setup.resources, call.events);
  with_stack_for(plugin, [&] {
    Plan plan = restore_plan(stored, plugin, setup.resources);
    if (!is_partial) {
      plan = lengthened(std::move(plan), paths.value());
      // More paths may show a bias that the first ones did not. The file keeps its own notes.
      Plan longer = plan;
      longer.notes.add(find_float32_bias(Trial(plan, setup.resources)));
      refuse_if_unsound(Trial(longer, setup.resources));
    }
    plan = with_methods_code(std::move(plan), setup.resources, call.events);
    plan = with_fixed_lengths(with_row_code(std::move(plan), setup.resources, call.events),
                              setup.resources, call.events);
    if (call.communicator != nullptr) {
      compile_kernels(plan, setup.resources);
    }
    if (!ranks.leads()) {
      serve(ranks, std::move(plan), setup.resources);
    }
    setup.command_line =
        earlier.texts.at("command_line") + (is_partial ? "" : "; " + call.command_line);
    setup.arguments = earlier.arguments;
    output.expect_to_replace(is_partial ? earlier.texts.at("replaces") : output.mark_of_target());
    output.edit_drafts_with([&](const auto& draft) { copy_additions(stored, draft); });
    call.events.computing();
    Run run(ranks, std::move(plan), &output, std::move(setup));
    result.results = is_partial ? run.resume(stored) : run.extend(stored);
  });
  result.has_written = true;
  return result;
}

}  // namespace manypaths
