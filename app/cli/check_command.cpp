#include <algorithm>

#include "api/model_loader.hpp"
#include "cli/commands.hpp"
#include "cli/repeat.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/limits.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/cpu/processor.hpp"
#include "device/early_compile.hpp"
#include "device/packing.hpp"
#include "model/builds.hpp"
#include "model/compiler_reports.hpp"
#include "model/origin.hpp"
#include "model/toolchain.hpp"
#include "model/vector_report.hpp"
#include "plan/float32_bias.hpp"
#include "plan/inputs.hpp"
#include "plan/soundness.hpp"
#include "report/report.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t default_paths = 1024;

// Prints each finding as it comes. Slowness is advice; only a wrong result fails the check.
class Findings {
 public:
  static void ok(const char* topic, const std::string& text) { print("ok", topic, text); }
  static void slow(const char* topic, const std::string& text) { print("slow", topic, text); }
  static void skipped(const char* topic, const std::string& text) { print("skipped", topic, text); }

  // `problem` is empty if all is well.
  void test(const char* topic, const std::string& problem, const std::string& otherwise) {
    print(problem.empty() ? "ok" : "FAILED", topic, problem.empty() ? otherwise : problem);
    any_failed_ |= !problem.empty();
  }

  [[nodiscard]] bool any_failed() const { return any_failed_; }

 private:
  static void print(const char* verdict, const char* topic, const std::string& text) {
    fmt::print("{:<8} {:<12} {}\n", verdict, topic, printable(text));
    std::fflush(stdout);
  }

  bool any_failed_ = false;
};

// The model, and what the compilers say of its source.
struct Inspected {
  Plugin plugin;
  std::optional<Built> built;
  std::string architecture;  // empty without nvcc
};

// The plugin of a source is the one that was built for the reports, which has scalar code too.
Inspected inspect_model(const Arguments& arguments, const Resources& resources,
                        const RunSpec& spec) {
  const std::string& model = arguments.operands()[0];
  const Events events = printed_events(false);
  BuildOptions options = build_options_for(model, spec);
  options.reports = true;
  options.instruction_sets = {best_simd()};
  options.single = spec.precision == Precision::float32 ? 1 : 0;
  const std::vector<Gpu>& gpus = find_gpus().gpus;
  const std::string architecture =
      resources.device < std::ssize(gpus) ? architecture_of(gpus[resources.device]) : "90-real";
  const TemporaryFolder work(fs::temp_directory_path());
  const auto build = [&](const ModelSource& source) {
    std::optional<KernelShape> kernel;
    if (find_nvcc() && !options.is_cpu_only) {
      kernel = likely_kernel(source, spec, options.single > 0 ? MP_CODE_SINGLES : MP_CODE_DOUBLES);
      kernel->architectures = {architecture};
    }
    return build_as_far_as_possible(source, options, kernel, work.path(), events);
  };
  const auto inspected = [&](const Plugin& plugin, const Built& built) {
    return Inspected{
        plugin, built,
        built.architectures.empty() ? "" : "sm_" + std::string(split(architecture, '-')[0])};
  };
  if (is_source(model)) {
    const Built built = build(source_of(model, spec.kinetics));
    const Plugin plugin(built.file);
    return inspected(options.single > 0 ? plugin.in_singles().value() : plugin, built);
  }
  const Plugin plugin = load_model(model, spec, events);
  options.fused = plugin.origin().options().fused;
  options.is_cpu_only = plugin.origin().options().is_cpu_only;
  try {
    return inspected(plugin, build(plugin.origin().source(plugin)));
  } catch (const InputError&) {
    return {plugin, std::nullopt, ""};
  }
}

// Returns why the loop is not vectorised, or an empty string if it is.
std::string why_scalar(const Plan& plan, const Built& built) {
  const Plugin& plugin = plan.model.plugin;
  for (const ListSize& list : list_sizes(plugin.state())) {
    if (list.capacity > MP_SHORT_LIST_SLOTS) {
      return fmt::format(
          "the list {} has over {} slots, and so lives in memory, where it costs only what it "
          "holds",
          list.name.substr(0, list.name.rfind('.')), MP_SHORT_LIST_SLOTS);
    }
  }
  if (plugin.widest_simd(best_simd()) > MP_SIMD_SCALAR &&
      plugin.cpu_code(plugin.widest_simd(best_simd()))->is_scalar != 0) {
    return fmt::format("a state of {} is too large for registers, so each path is stepped in place",
                       counted(plan.state_rows(), "number"));
  }
  if (const std::vector<std::string> searched =
          pack_tables(plan.model.plugin, plan.inputs.tables).searched;
      !searched.empty()) {
    return fmt::format("two nodes of the table {} lie so close together that a look-up must search",
                       searched[0]);
  }
  for (std::size_t slot = 0; slot < plan.inputs.tables.size(); ++slot) {
    if (const NamedTable& named = plan.inputs.tables[slot];
        !plugin.is_field(slot) && goes_as_grid(plugin, slot, named.table)) {
      return fmt::format(
          "the table {} is too large to be indexed; give it a rule, such as mp::Edges::flat, which "
          "makes it a field",
          named.name);
    }
  }
  return why_step_loop_is_scalar(built, plugin.is_single(), plugin.is_fused());
}

void report_vectors(const Plan& plan, const Built& built) {
  constexpr const char* topic = "vectors";
  if (best_simd() == MP_SIMD_SCALAR) {
    Findings::skipped(topic, "this processor has no AVX2");
  } else if (const std::string reason = why_scalar(plan, built); reason.empty()) {
    Findings::ok(topic, fmt::format("the CPU's loop over paths is vectorised ({})",
                                    simd_names[best_simd()]));
  } else {
    Findings::slow(topic, "the CPU's loop is not vectorised: " + reason);
  }
}

void report_kernel(const Inspected& model) {
  constexpr const char* topic = "kernel";
  const std::optional<KernelResources> kernel = kernel_resources(model.built->messages);
  if (!kernel) {
    Findings::skipped(topic, model.architecture.empty()
                                 ? "no working nvcc was found (set MANYPATHS_NVCC)"
                                 : "ptxas gave no report");
    return;
  }
  const std::string figures =
      fmt::format("{} registers, {} of spills and {} of local memory a thread on {}",
                  kernel->registers, counted(kernel->spilled_bytes, "byte"),
                  counted(kernel->local_bytes, "byte"), model.architecture);
  if (kernel->local_bytes == 0) {
    Findings::ok(topic, figures);
  } else if (kernel->spilled_bytes > 0) {
    Findings::slow(topic, figures +
                              "; the registers have run out, so keep fewer numbers alive at once, "
                              "or move work to prepare");
  } else {
    Findings::slow(topic, figures +
                              "; an array is large or indexed at run time, so use MP_UNROLL or "
                              "mp::Vector, or try state_in_shared_memory");
  }
}

std::string failure_in(const PathSample& sample, const std::string& program,
                       const std::vector<std::string>& repeatable) {
  const auto failed = std::ranges::count(sample.paths, MP_FAILED, &SampledPath::status);
  const auto first = std::ranges::find(sample.paths, MP_FAILED, &SampledPath::status);
  return failed == 0 ? ""
                     : fmt::format("{} failed; replay the first with: {}", counted(failed, "path"),
                                   trace_command_line(
                                       program, repeatable,
                                       sample.first_path + (first - sample.paths.begin()), 0));
}

std::string with_advice(const std::string& difference, const char* advice) {
  return difference.empty() ? "" : difference + "; " + advice;
}

void test_paths(Findings& findings, const Arguments& arguments, const RunSpec& spec,
                const Plan& plan, Resources resources) {
  const Plugin& plugin = plan.model.plugin;
  resources.kind = BackendKind::cpu;
  resources.simd = best_simd();
  const PathSample on_cpu = sample_paths(plan, resources);
  findings.test("finite",
                failure_in(on_cpu, arguments.words()[0],
                           repeatable_arguments(arguments.operands()[0], spec, plan.noise.seed)),
                fmt::format("{} of {}", counted(plan.sampling.paths, "path"),
                            counted(plan.grid.steps, "step")));

  Plan few = plan;
  const std::uint64_t unit = plan.sampling.replicates;
  few.sampling.first_path += plan.sampling.paths / 3 / unit * unit;
  few.sampling.paths =
      std::min(divide_up(100, unit) * unit,
               plan.sampling.first_path + plan.sampling.paths - few.sampling.first_path);
  resources.simd = MP_SIMD_SCALAR;
  const std::string hidden = find_hidden_input(Trial(plan, resources));
  findings.test(
      "repeatable",
      !hidden.empty() ? hidden
                      : with_advice(first_difference(on_cpu, sample_paths(few, resources),
                                                     plan.outputs.columns),
                                    "look for a variable that is static, global or never set"),
      counted(few.sampling.paths, "path") + " gave the same bits again, alone and in scalar code");

  findings.test("portable",
                plugin.libm_calls().empty()
                    ? ""
                    : fmt::format("the model calls libm's {}, whose bits differ between machines; "
                                  "use mp::exp, mp::log and so on",
                                  join(plugin.libm_calls())),
                "the model calls none of libm's inexact functions");

  constexpr const char* topic = "CPU = GPU";
  resources.kind = BackendKind::cuda;
  if (const std::string obstacle = gpu_obstacle(plugin, resources); !obstacle.empty()) {
    Findings::skipped(topic, obstacle);
  } else if (plan.noise.generator == Generator::curand) {
    Findings::skipped(topic, plan.exemption() + " is exempt");
  } else if (!find_nvcc() && plugin.table().gpu_binary == nullptr) {
    Findings::skipped(topic, no_nvcc);
  } else {
    findings.test(
        topic,
        with_advice(first_difference(on_cpu, sample_paths(plan, resources), plan.outputs.columns),
                    "look for std:: math, or for two draws on demand in one expression"),
        "the same bits in every output and state");
  }
}

// Reports the output whose mean moves most for its spread, or else the first that moves too much.
void test_rounding(Findings& findings, const Trial& trial, const Plugin& reference) {
  const std::vector<RoundingEffect> effects = measure_rounding(trial, reference, 0, 0, 1 << 24);
  const bool is_single = trial.plan().model.plugin.is_single();
  const auto too_much = std::ranges::find_if(
      effects, [](const RoundingEffect& effect) { return effect.matters(rounding_paths); });
  const auto largest = std::ranges::max_element(effects, {}, [](const RoundingEffect& effect) {
    return effect.sd > 0 ? std::abs(effect.bias) / effect.sd : 0;
  });
  findings.test("rounding",
                too_much == effects.end()
                    ? ""
                    : fmt::format("{} is too coarse: {}", is_single ? "float32" : "--fused",
                                  too_much->describe()),
                fmt::format("against {} on the same noise, at most {}",
                            trial.plan().model.plugin.is_fused() ? "exact arithmetic" : "float64",
                            largest->describe()));
}

// The model in float64 and exact arithmetic.
Plugin exact_code_of(const Plugin& plugin, const Resources& resources) {
  return plugin.is_fused()
             ? compile_again(plugin, for_this_run({}, resources), printed_events(false))
             : plugin.in_doubles();
}

ExitStatus check(const Arguments& arguments) {
  RunSpec spec = read_spec(arguments);
  spec.sampling.paths = arguments.count("paths", 1, 1'000'000).value_or(spec.sampling.paths);
  spec.default_paths = default_paths;

  spec.outputs.reduces = false;
  complete_spec(spec);
  read_parameter_files(spec);
  const Resources resources{spec.resources};
  const Inspected model = inspect_model(arguments, resources, spec);
  if (spec.output_names.empty()) {
    spec.output_names = {"state"};
    for (const Field& field : model.plugin.outputs()) {
      spec.output_names.push_back(field.name);
    }
  }
  reserve_stacks(model.plugin.stack_bytes());
  const Plan plan = plan_and_run_stages(model.plugin, spec, resources);
  tell_diagnostics(plan.notes);

  Findings findings;
  if (model.built) {
    findings.test("compiler", first_grave_warning(model.built->messages),
                  "g++ sees no unset value and no index out of range");
    report_vectors(plan, *model.built);
    report_kernel(model);
  } else {
    Findings::skipped("compiler",
                      "the plugin's source does not compile here; check the source itself");
  }
  test_paths(findings, arguments, spec, plan, resources);
  if (model.plugin.is_single() || model.plugin.is_fused()) {
    test_rounding(findings, Trial(plan, resources), exact_code_of(plan.model.plugin, resources));
  }
  return findings.any_failed() ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace

Command check_command() {
  OptionGroup simulation = options_of(OptionTopic::simulation);
  simulation.options[0].help = fmt::format("number of paths (default {})", default_paths);
  return {"check",
          "MODEL",
          "Test that a model is fast, finite, repeatable and the same on the CPU and the GPU",
          "manypaths check decay.cpp",
          {simulation, options_of(OptionTopic::inputs), options_of(OptionTopic::calendar),
           options_of(OptionTopic::resources), options_of(OptionTopic::gpu),
           options_of(OptionTopic::build)},
          check};
}

}  // namespace manypaths
