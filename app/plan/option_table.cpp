#include "plan/option_table.hpp"

#include "core/errors.hpp"
#include "plan/codecs.hpp"
#include "stats/statistic.hpp"

namespace manypaths {
namespace {

// A run is stored and repeated by the two options that this sets.
OptionCodec fast() {
  OptionCodec both = codec::flag(&RunSpec::fast);
  both.set = [set = both.set](RunSpec& spec, const OptionValue& value, const std::string& what) {
    set(spec, value, what);
    if (spec.fast && !spec.given.contains("generator")) {
      spec.noise.generator = Generator::fast;
    }
    spec.fused |= spec.fast;
  };
  return both;
}

std::vector<RunOption> engine_options() {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"paths", "N", "number of paths, such as 1e6 (default 65536)", simulation, extent,
       count(&Sampling::paths, 1), "run_paths"},
      {"steps", "N", "steps a path (default: the model's, or 2000)", simulation, path,
       count(&TimeGrid::steps, 1, MP_MAX_STEPS), "steps"},
      {"seed", "N|random", "seed (default 0)", simulation, path, seed(), "seed"},
      {"horizon", "T", "time at the last step (default: the model's)", simulation, path,
       codec::time(&RunSpec::horizon, &RunSpec::written_horizon)},
      {"dt", "DT", "step size, instead of --horizon", simulation, path,
       codec::time(&TimeGrid::dt, &RunSpec::written_dt), "dt"},
      {"first-path", "K", "run paths K to K + N - 1 (default 0)", simulation, extent,
       count(&Sampling::first_path, 0), "run_first_path"},
      {"set", "NAME=VALUE",
       "set a parameter or an element; arrays as 1,2,3 and matrices as '1,0;0,1'; one value fills "
       "an array; @FILE reads them from CSV, .npy or FILE.h5:DATASET",
       simulation, path, parameters()},
      {"params", "FILE", "read parameters from a TOML file; --set wins", simulation, path,
       texts(&RunSpec::parameter_files)},
      {"outputs", "NAME,NAME", "outputs to store and reduce; 'state' is the raw final state",
       simulation, results, names(&RunSpec::output_names)},
      {"generator", "NAME",
       "philox (default); fast, which is cheaper; sobol, with a Brownian bridge; or curand for "
       "cuRAND's own normals",
       simulation, path, choice(&Noise::generator, generator_names), "generator"},
      {"fast", "", "the same as --generator fast --fused", simulation, nothing, fast()},
      {"precision", "NAME", "double (default), or single to take the steps in float32", simulation,
       path, choice(&RunSpec::precision, precision_names), "precision"},
      {"antithetic", "", "paths in pairs, with mirrored random numbers", simulation, path,
       flag(&Noise::antithetic), "antithetic"},

      {"times", "TIMES",
       "uneven steps that end at these times, such as 1/12,3M,0.5,2027-06-30, or @FILE", calendar,
       path, times(&RunSpec::times)},
      {"max-dt", "DT", "split longer steps evenly", calendar, path, text(&RunSpec::max_dt)},
      {"event", "NAME=TIMES", "the times of one of the model's events, which join the steps",
       calendar, path, named_values(&RunSpec::events, "NAME=TIMES")},
      {"today", "DATE", "the date of time 0, from which dates, months and years are counted",
       calendar, path, date(&TimeGrid::today), "today"},

      {"table", "NAME=FILE",
       "one of the model's tables, as CSV, NetCDF, HDF5 or .npy; FILE:VARIABLE chooses a variable, "
       "and FILE:AXIS,AXIS,VALUE names its axes or columns too",
       inputs, path, texts(&RunSpec::table_files)},
      {"book", "FILE",
       "a CSV with a row for each element of an axis, such as a trade, a column for each array "
       "parameter, and a column of ids that label the outputs",
       inputs, path, text(&RunSpec::book_file)},
      {"path-params", "FILE", "a CSV row of parameters for each path, or each --replicates paths",
       inputs, path, text(&RunSpec::path_parameter_file)},
      {"ignore-columns", "NAME,NAME", "columns of --book, --path-params and --scenarios to skip",
       inputs, path, names(&RunSpec::ignored_columns)},
      {"replicates", "R", "paths for each of those rows, or for each --draw (default 1)", inputs,
       path, count(&Sampling::replicates, 1, max_replicates), "replicates"},
      {"initial", "FILE",
       "each path's first state, from CSV or from a result saved with --save-state", inputs, path,
       text(&RunSpec::initial_file)},
      {"restart-stopped", "", "let the paths that had stopped in those states go on", inputs, path,
       flag(&RunSpec::restart_stopped)},

      {"sweep", "NAME=VALUES",
       "vary a parameter over A,B,C or FROM:TO:COUNT; several sweeps make a grid", scenarios, path,
       named_values(&RunSpec::sweeps, "NAME=A,B,C or NAME=FROM:TO:COUNT")},
      {"scenarios", "FILE", "a CSV with a column a parameter and a row a scenario", scenarios, path,
       text(&RunSpec::scenario_file)},
      {"independent", "", "give each scenario random numbers of its own", scenarios, path,
       flag(&Noise::independent), "independent"},

      {"weight", "OUTPUT", "weight the quantiles, tail means and histograms by this output",
       statistics, results, text(&Outputs::weight), "weight"},
      {"likelihood-ratio", "",
       "that weight has a mean of 1, so do not divide by its sum: better far in a tail", statistics,
       results, flag(&Outputs::likelihood_ratio), "likelihood_ratio"},
      {"observe-every", "K", "statistics at the first step, each K-th and the last", statistics,
       results, count(&TimeGrid::observe_every, 1, MP_MAX_STEPS), "observe_every"},
      {"observe-at", "TIMES", "statistics at these times, on which steps must end", statistics,
       results, times(&RunSpec::observe_at)},
      {"observe", "NAME,NAME", "the outputs to observe over time (default: all)", statistics,
       results, names(&RunSpec::observed_names)},
      {"keep-paths", "N", "whole trajectories of the first N paths", statistics, results,
       count(&Outputs::kept_paths, 0), "keep_paths"},
      {"no-reduce", "", "compute no statistics", statistics, results, flag(&Outputs::reduces),
       "reduces"},

      {"control", "OUTPUT=CONTROL:MEAN",
       "correct an output by another whose mean is known; in a sweep, one mean or one a scenario",
       estimators, results, controls()},
      {"check-step", "",
       "also run at half the step, on the same Brownian paths, and report the difference",
       estimators, results, flag(&Outputs::check_step), "check_step"},

      {"no-paths", "", "leave each path's outputs out of the file", storage, results,
       flag(&Outputs::stores_paths), "stores_paths"},
      {"save-state", "", "store each path's final state, for --initial", storage, results,
       flag(&Outputs::saves_state), "saves_state"},
      {"shard", "K/N", "run part K, from 0, of N; merge joins the parts", storage, extent, shard()},

      {"backend", "NAME", "auto (default), cuda or cpu", resources, nothing,
       choice(&ResourceChoices::kind, {"auto", "cuda", "cpu"})},
      {"threads", "N", "CPU threads (default: every available core)", resources, nothing,
       count(&ResourceChoices::threads, 1, 4096)},
      {"simd", "NAME", "CPU vectors: auto (default), scalar, avx2 or avx512", resources, nothing,
       choice(&ResourceChoices::simd, {"auto", "scalar", "avx2", "avx512"}, -1)},
      {"batch", "N", "most paths a batch; rounded down to a power of two, at least 1024", resources,
       nothing, count(&ResourceChoices::batch, 1)},
      {"device", "N", "which GPU (default 0)", gpu, nothing,
       count(&ResourceChoices::device, 0, 1023)},
      {"block-size", "N", "threads a block (default: 256, or what fills the GPU best)", gpu,
       nothing, count(&ResourceChoices::block_size, 1, 1 << 20)},
      {"params-memory", "WHERE", "global (default), zero-copy or constant", gpu, nothing,
       choice(&ResourceChoices::params_memory, {"global", "zero-copy", "constant"})},
      {"kinetics", "NAME", "for SBML: exact (default), by Gillespie's method, or ode", build, path,
       choice(&RunSpec::kinetics, kinetics_names)},
      {"debug", "", "no optimisation, and symbols for gdb", build, nothing, flag(&RunSpec::debug)},
      {"fused", "",
       "cheaper arithmetic: fused multiplies and adds, shared reciprocals, and math good to 1e-12",
       build, path, flag(&RunSpec::fused)},
  };
}

}  // namespace

// Each statistic and each method brings its own options. Levels are stored as the coordinate of
// their axis.
const std::vector<RunOption>& run_options() {
  static const std::vector<RunOption> all = [] {
    std::vector<RunOption> fields;
    for (const Statistic* statistic : all_statistics()) {
      if (const std::optional<StatisticOption> option = statistic->option()) {
        const bool has_levels = !option->axis.empty();
        fields.push_back({option->name, has_levels ? "P,P" : "", option->help,
                          OptionTopic::statistics, OptionRole::results,
                          codec::statistic(option->name, has_levels),
                          has_levels ? "" : option->name});
      }
    }
    const auto add = [&](RunOption option) {
      const auto place = std::ranges::upper_bound(fields, option.group, {}, &RunOption::group);
      return fields.insert(place, std::move(option));
    };
    std::ranges::for_each(engine_options(), add);
    // Several commands may share an option.
    const Methods methods;
    for (const Method* method : methods.all()) {
      for (const RunOption& option : method->options()) {
        auto row = std::ranges::find(fields, option.name, &RunOption::name);
        row = row != fields.end() ? row : add(option);
        row->is_of_method = true;
        if (const std::optional<MethodCommand> command = method->command()) {
          row->commands.push_back(command->name);
        }
      }
    }
    return fields;
  }();
  return all;
}

const RunOption& run_option(std::string_view name) {
  const auto found = std::ranges::find(run_options(), name, &RunOption::name);
  if (found == run_options().end()) {
    std::vector<std::string> names(run_options().size());
    std::ranges::transform(run_options(), names.begin(), &RunOption::name);
    refuse("a run has no option {}; {}", quote(name), suggest(name, names));
  }
  return *found;
}

bool RunOption::is_default(const RunSpec& spec) const {
  static const RunSpec defaults;
  return codec.get(spec) == codec.get(defaults);
}

std::string why_refused(const Method& leader, const RunOption& option) {
  const bool is_foreign = !option.commands.empty() &&
                          (!leader.is_command ||
                           std::ranges::count(option.commands, leader.command().value().name) == 0);
  return is_foreign ? "it belongs to " + join(option.commands, " and ")
                    : leader.why_refuses(option);
}

std::vector<std::string> option_words(const RunSpec& spec, OptionRole role) {
  std::vector<std::string> words;
  for (const RunOption& field : run_options()) {
    const bool is_flag = field.codec.kind == OptionCodec::Kind::flag;
    if (field.role != role ||
        (field.is_default(spec) && (is_flag || !spec.given.contains(field.name)))) {
      continue;
    }
    for (const std::string& text : texts_of(field.codec.get(spec))) {
      words.push_back("--" + field.name);
      if (!is_flag) {
        words.push_back(text);
      }
    }
  }
  return words;
}

std::vector<std::string> repeatable_arguments(const std::string& model, RunSpec spec,
                                              std::uint64_t seed) {
  spec.noise.seed = seed;
  spec.given.insert("seed");
  // An array has no file to name. With this in its place, the command fails instead of doing
  // another run.
  const std::string no_file = "<an array that a program gave>";
  for (const auto& [option, rows] : spec.arrays) {
    spec.set(option, no_file);
  }
  spec.initial_file = spec.saved_states ? no_file : spec.initial_file;
  for (const auto& [name, table] : spec.tables) {
    spec.table_files.push_back(fmt::format("{}={}", name, no_file));
  }
  std::vector<std::string> words{model};
  for (const OptionRole role : {OptionRole::path, OptionRole::results}) {
    std::ranges::move(option_words(spec, role), std::back_inserter(words));
  }
  return words;
}

}  // namespace manypaths
