#include "cli/run_options.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/array_file.hpp"
#include "io/parameter_file.hpp"

namespace manypaths {
namespace {

// 53 bits, so that programs that read JSON numbers as doubles keep every digit.
std::uint64_t random_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
}

std::vector<std::string> read_list(const Arguments& arguments, const std::string& option) {
  std::vector<std::string> items;
  for (const std::string& list : arguments.all(option)) {
    for (const std::string_view item : split(list, ',')) {
      items.emplace_back(trim(item));
    }
  }
  return items;
}

// Sorted, and each once.
std::vector<double> read_levels(const Arguments& arguments, const std::string& option) {
  std::set<double> levels;
  for (const std::string& text : read_list(arguments, option)) {
    const double level = parse_real(text, "a level of --" + option);
    if (!(level > 0 && level < 1)) {
      refuse("a level of --{} is {}, but must lie between 0 and 1, such as 0.95", option, level);
    }
    levels.insert(level);
  }
  return {levels.begin(), levels.end()};
}

}  // namespace

OptionGroup simulation_options() {
  return {"What to simulate",
          {{"paths", "N", "number of paths, such as 1e6 (default 65536)"},
           {"steps", "N", "steps a path (default 2000)"},
           {"seed", "N|random", "seed (default 0)"},
           {"horizon", "T", "time at the last step (default: the model's)"},
           {"dt", "DT", "step size, instead of --horizon"},
           {"first-path", "K", "run paths K to K + N - 1 (default 0)"},
           {"set", "NAME=VALUE",
            "set a parameter or an element; arrays as 1,2,3 and matrices as '1,0;0,1'; one value "
            "fills an array; @FILE reads them from CSV",
            true},
           {"params", "FILE", "read parameters from a TOML file; --set wins", true},
           {"outputs", "NAME,NAME", "outputs to store and reduce; 'state' is the raw final state",
            true},
           {"generator", "NAME",
            "philox (default); fast, which is cheaper; sobol, with a Brownian bridge; or curand "
            "for cuRAND's own normals"},
           {"precision", "NAME", "double (default), or single to take the steps in float32"},
           {"antithetic", "", "paths in pairs, with mirrored random numbers"}}};
}

OptionGroup input_options() {
  return {
      "Input files",
      {{"table", "NAME=FILE",
        "a curve or surface for one of the model's tables, as CSV; FILE:COLUMN,COLUMN names the "
        "columns of its axes and its value",
        true},
       {"path-params", "FILE", "a CSV row of parameters for each path, or each --replicates paths"},
       {"ignore-columns", "NAME,NAME", "columns of --path-params and --scenarios to skip", true},
       {"replicates", "R", "paths for each of those rows (default 1)"},
       {"initial", "FILE",
        "each path's first state, from CSV or from a result saved with --save-state"},
       {"restart-stopped", "", "let the paths that had stopped in those states go on"}}};
}

OptionGroup scenario_options() {
  return {"Scenarios",
          {{"sweep", "NAME=VALUES",
            "vary a parameter over A,B,C or FROM:TO:COUNT; several sweeps make a grid", true},
           {"scenarios", "FILE", "a CSV with a column a parameter and a row a scenario"},
           {"independent", "", "give each scenario random numbers of its own"}}};
}

OptionGroup statistics_options() {
  return {"Statistics",
          {{"quantiles", "P,P", "quantiles at these levels, such as 0.05,0.5,0.95", true},
           {"tail-means", "P,P", "the mean beyond each level, on its nearer side", true},
           {"histograms", "", "histograms, which the two options above imply"},
           {"covariance", "", "the covariance of the final outputs"},
           {"observe-every", "K", "statistics at the first step, each K-th and the last"},
           {"observe", "NAME,NAME", "the outputs to observe over time (default: all)", true},
           {"keep-paths", "N", "whole trajectories of the first N paths"},
           {"tolerance", "OUTPUT=SE",
            "run until this standard error, such as 0.01 or 0.1%; --paths is then the cap (default "
            "1e10)",
            true},
           {"no-reduce", "", "compute no statistics"}}};
}

OptionGroup estimator_options() {
  return {
      "Controls, derivatives and the step size",
      {{"control", "OUTPUT=CONTROL:MEAN",
        "correct an output by another whose mean is known; in a sweep, one mean or one a scenario",
        true},
       {"sensitivity", "NAME,NAME", "derivatives of every mean by these parameters", true},
       {"differences", "", "take them by central differences, as a payoff with a jump needs"},
       {"bump", "SHARE", "how far a difference moves its parameter (default 0.01 of it)"},
       {"check-step", "",
        "also run at half the step, on the same Brownian paths, and report the difference"}}};
}

void read_estimator(const Arguments& arguments, Request& request) {
  Estimator& estimator = request.estimator;
  request.controls = arguments.all("control");
  estimator.sensitivities = read_list(arguments, "sensitivity");
  estimator.differences = arguments.has("differences") || arguments.has("bump");
  estimator.bump = arguments.real("bump").value_or(estimator.bump);
  estimator.checks_step = arguments.has("check-step");
  if (estimator.differences && estimator.sensitivities.empty()) {
    refuse("--differences and --bump say how to take a --sensitivity, which is missing");
  }
  if (!(estimator.bump > 0 && estimator.bump < 1)) {
    refuse("--bump is {}, but must lie between 0 and 1", estimator.bump);
  }
  for (const char* option : {"control", "sensitivity", "check-step"}) {
    if (arguments.has(option) && arguments.has("no-reduce")) {
      refuse("--no-reduce leaves out the statistics that --{} asks for; drop one or the other",
             option);
    }
  }
}

void read_statistics(const Arguments& arguments, Request& request) {
  Statistics& wanted = request.statistics;
  wanted.any = !arguments.has("no-reduce");
  wanted.covariance = arguments.has("covariance");
  wanted.quantile_levels = read_levels(arguments, "quantiles");
  wanted.tail_levels = read_levels(arguments, "tail-means");
  wanted.histograms =
      arguments.has("histograms") || arguments.has("quantiles") || arguments.has("tail-means");
  if (!wanted.any && (wanted.covariance || wanted.histograms || arguments.has("tolerance"))) {
    refuse(
        "--no-reduce leaves out the statistics that the other options ask for; drop one or the "
        "other");
  }
  request.observed = read_list(arguments, "observe");
  request.kept_paths = arguments.count("keep-paths", 0).value_or(0);
  request.observe_every =
      arguments.count("observe-every", 1, MP_MAX_STEPS).value_or(request.kept_paths > 0 ? 1 : 0);
  if (!request.observed.empty() && request.observe_every == 0) {
    refuse("--observe names the outputs for --observe-every, which is missing");
  }
}

Request read_request(const Arguments& arguments) {
  Request request;
  request.paths = arguments.count("paths", 1);
  request.steps = arguments.count("steps", 1, MP_MAX_STEPS).value_or(request.steps);
  request.seed = arguments.text("seed") == "random" ? random_seed() : arguments.count("seed", 0);
  request.first_path = arguments.count("first-path", 0);
  request.sweeps = arguments.all("sweep");
  request.scenario_file = arguments.text("scenarios");
  request.independent = arguments.has("independent");
  request.path_parameter_file = arguments.text("path-params");
  request.replicates = arguments.count("replicates", 1, most_replicates);
  request.tables = arguments.all("table");
  request.initial_file = arguments.text("initial");
  request.restart_stopped = arguments.has("restart-stopped");
  request.ignored_columns = read_list(arguments, "ignore-columns");
  request.horizon = arguments.real("horizon");
  request.dt = arguments.real("dt");
  for (const std::string& file : arguments.all("params")) {
    std::ranges::move(read_parameter_file(file), std::back_inserter(request.settings));
  }
  for (const std::string& text : arguments.all("set")) {
    const auto [name, value] = split_assignment(text, "--set", "NAME=VALUE");
    request.settings.push_back(value.starts_with('@')
                                   ? Setting{name, read_array_file(value.substr(1), request.notes),
                                             "--set " + printable(text), true}
                                   : parse_setting(text));
  }
  request.estimator.antithetic = arguments.has("antithetic");
  request.outputs = read_list(arguments, "outputs");
  request.generator = static_cast<Generator>(arguments.choice("generator", generator_names));
  request.precision = static_cast<Precision>(arguments.choice("precision", precision_names));
  return request;
}

OptionGroup resource_options() {
  return {"Where to run (none of this changes a result)",
          {{"backend", "NAME", "auto (default), cuda or cpu"},
           {"threads", "N", "CPU threads (default: every available core)"},
           {"simd", "NAME", "CPU vectors: auto (default), scalar, avx2 or avx512"},
           {"batch", "N", "most paths a batch; rounded down to a power of two, at least 1024"}}};
}

OptionGroup gpu_options() {
  return {"On a GPU",
          {{"device", "N", "which GPU (default 0)"},
           {"block-size", "N", "threads a block (default: 256, or what fills the GPU best)"},
           {"params-memory", "WHERE", "global (default), zero-copy or constant"}}};
}

Resources read_resources(const Arguments& arguments) {
  Resources resources;
  resources.kind = static_cast<BackendKind>(arguments.choice("backend", {"auto", "cuda", "cpu"}));
  resources.device = static_cast<int>(arguments.count("device", 0, 1023).value_or(0));
  resources.block_size = arguments.count("block-size", 1, 1 << 20).value_or(0);
  resources.threads = arguments.count("threads", 1, 4096).value_or(0);
  resources.batch = arguments.count("batch", 1).value_or(0);
  resources.params_memory = static_cast<ParamsMemory>(
      arguments.choice("params-memory", {"global", "zero-copy", "constant"}));
  if (const std::size_t simd = arguments.choice("simd", {"auto", "scalar", "avx2", "avx512"});
      simd > 0) {
    resources.simd = static_cast<int>(simd) - 1;
  }
  return resources;
}

}  // namespace manypaths
