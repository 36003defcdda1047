#include "spec/fields.hpp"

#include "core/errors.hpp"
#include "spec/codecs.hpp"
#include "stats/statistic.hpp"

namespace manypaths {
namespace {

std::vector<SpecField> own_fields() {
  using namespace codec;
  using enum FieldGroup;
  using enum FieldRole;
  return {
      {"paths", "N", "number of paths, such as 1e6 (default 65536)", simulation, extent,
       count(&RunSpec::paths, 1), "run_paths"},
      {"steps", "N", "steps a path (default: the model's, or 2000)", simulation, path,
       count(&RunSpec::steps, 1, MP_MAX_STEPS), "steps"},
      {"seed", "N|random", "seed (default 0)", simulation, path, seed(), "seed"},
      {"horizon", "T", "time at the last step (default: the model's)", simulation, path,
       codec::time(&RunSpec::horizon, &RunSpec::written_horizon)},
      {"dt", "DT", "step size, instead of --horizon", simulation, path,
       codec::time(&RunSpec::dt, &RunSpec::written_dt), "dt"},
      {"first-path", "K", "run paths K to K + N - 1 (default 0)", simulation, extent,
       count(&RunSpec::first_path, 0), "run_first_path"},
      {"set", "NAME=VALUE",
       "set a parameter or an element; arrays as 1,2,3 and matrices as '1,0;0,1'; one value fills "
       "an array; @FILE reads them from CSV, .npy or FILE.h5:DATASET",
       simulation, path, parameters()},
      {"params", "FILE", "read parameters from a TOML file; --set wins", simulation, path,
       texts(&RunSpec::parameter_files)},
      {"outputs", "NAME,NAME", "outputs to store and reduce; 'state' is the raw final state",
       simulation, results, names(&RunSpec::outputs)},
      {"generator", "NAME",
       "philox (default); fast, which is cheaper; sobol, with a Brownian bridge; or curand for "
       "cuRAND's own normals",
       simulation, path, choice(&RunSpec::generator, generator_names), "generator"},
      {"precision", "NAME", "double (default), or single to take the steps in float32", simulation,
       path, choice(&RunSpec::precision, precision_names), "precision"},
      {"antithetic", "", "paths in pairs, with mirrored random numbers", simulation, path,
       flag(&RunSpec::antithetic), "antithetic"},

      {"train-paths", "N",
       "for a model with early exercise, the paths that its rule is fitted on (default 262144); 0 "
       "for none",
       simulation, path, count(&RunSpec::train_paths, 0, 1 << 26), "train_paths"},

      {"data", "FILE",
       "a CSV with a column of times, and one for each number of the model's MP_DATA; "
       "FILE:COLUMN,COLUMN names them",
       islands, path, text(&RunSpec::data_file)},
      {"start", "TIME", "when the paths begin (default 0); a date is also the default of --today",
       islands, path, text(&RunSpec::start)},
      {"level", "L", "the score to reach; in a rising list, the others are reported on the way",
       islands, path, text(&RunSpec::levels)},
      {"islands", "R", "independent populations, whose spread gives the error bar (default 16)",
       islands, extent, count(&RunSpec::islands, 1, 1 << 20), "islands"},

      {"times", "TIMES",
       "uneven steps that end at these times, such as 1/12,3M,0.5,2027-06-30, or @FILE", calendar,
       path, times(&RunSpec::times)},
      {"max-dt", "DT", "split longer steps evenly", calendar, path, text(&RunSpec::max_dt)},
      {"event", "NAME=TIMES", "the times of one of the model's events, which join the steps",
       calendar, path, texts(&RunSpec::events)},
      {"today", "DATE", "the date of time 0, from which dates, months and years are counted",
       calendar, path, date(&RunSpec::today), "today"},

      {"table", "NAME=FILE",
       "one of the model's tables, as CSV, NetCDF, HDF5 or .npy; FILE:VARIABLE chooses a variable, "
       "and FILE:AXIS,AXIS,VALUE names its axes or columns too",
       inputs, path, texts(&RunSpec::table_files)},
      {"path-params", "FILE", "a CSV row of parameters for each path, or each --replicates paths",
       inputs, path, text(&RunSpec::path_parameter_file)},
      {"ignore-columns", "NAME,NAME", "columns of --path-params and --scenarios to skip", inputs,
       path, names(&RunSpec::ignored_columns)},
      {"replicates", "R", "paths for each of those rows (default 1)", inputs, path,
       count(&RunSpec::replicates, 1, most_replicates), "replicates"},
      {"initial", "FILE",
       "each path's first state, from CSV or from a result saved with --save-state", inputs, path,
       text(&RunSpec::initial_file)},
      {"restart-stopped", "", "let the paths that had stopped in those states go on", inputs, path,
       flag(&RunSpec::restart_stopped)},

      {"sweep", "NAME=VALUES",
       "vary a parameter over A,B,C or FROM:TO:COUNT; several sweeps make a grid", scenarios, path,
       texts(&RunSpec::sweeps)},
      {"scenarios", "FILE", "a CSV with a column a parameter and a row a scenario", scenarios, path,
       text(&RunSpec::scenario_file)},
      {"independent", "", "give each scenario random numbers of its own", scenarios, path,
       flag(&RunSpec::independent), "independent"},

      {"weight", "OUTPUT", "weight the quantiles, tail means and histograms by this output",
       statistics, results, text(&RunSpec::weight), "weight"},
      {"likelihood-ratio", "",
       "that weight has a mean of 1, so do not divide by its sum: better far in a tail", statistics,
       results, flag(&RunSpec::likelihood_ratio), "likelihood_ratio"},
      {"observe-every", "K", "statistics at the first step, each K-th and the last", statistics,
       results, count(&RunSpec::observe_every, 1, MP_MAX_STEPS), "observe_every"},
      {"observe-at", "TIMES", "statistics at these times, on which steps must end", statistics,
       results, times(&RunSpec::observe_at)},
      {"observe", "NAME,NAME", "the outputs to observe over time (default: all)", statistics,
       results, names(&RunSpec::observed)},
      {"keep-paths", "N", "whole trajectories of the first N paths", statistics, results,
       count(&RunSpec::kept_paths, 0), "keep_paths"},
      {"tolerance", "OUTPUT=SE",
       "run until this standard error, such as 0.01 or 0.1%; --paths is then the cap (default "
       "1e10)",
       statistics, extent, texts(&RunSpec::tolerances), "tolerance"},
      {"total-error", "OUTPUT=RMS",
       "halve the step, by multilevel Monte Carlo, until its bias and the noise together are below "
       "this; --steps is then the coarsest (default 4)",
       statistics, results, texts(&RunSpec::total_errors), "total_error"},
      {"bins", "TALLY.AXIS=BINS",
       "score a tally over FROM:TO:COUNT or a list of edges; its other axes are summed over",
       statistics, results, texts(&RunSpec::bins), "bins"},
      {"tally-scale", "TALLY=WEIGHT", "the size of its weights, if that is far from 1", statistics,
       results, texts(&RunSpec::tally_scales), "tally_scales"},
      {"no-reduce", "", "compute no statistics", statistics, results, flag(&RunSpec::reduces),
       "reduces"},

      {"control", "OUTPUT=CONTROL:MEAN",
       "correct an output by another whose mean is known; in a sweep, one mean or one a scenario",
       estimators, results, texts(&RunSpec::controls)},
      {"sensitivity", "NAME,NAME",
       "derivatives of every mean by these parameters, or by every node of these tables",
       estimators, results, names(&RunSpec::sensitivities)},
      {"adjoint", "", "take them by an adjoint pass, as is done anyway for many", estimators,
       results, flag(&RunSpec::adjoint), "adjoint"},
      {"pathwise", "", "take them forwards, one by one, however many they are", estimators, results,
       flag(&RunSpec::pathwise)},
      {"differences", "", "take them by central differences, as a payoff with a jump needs",
       estimators, results, flag(&RunSpec::differences), "differences"},
      {"second-order", "NAME,NAME", "second derivatives by these parameters, such as gamma",
       estimators, results, names(&RunSpec::second_order), "second_order"},
      {"bump", "SHARE|NAME=AMOUNT", "how far a difference moves its parameter (default 0.01 of it)",
       estimators, results, bump()},
      {"check-step", "",
       "also run at half the step, on the same Brownian paths, and report the difference",
       estimators, results, flag(&RunSpec::check_step), "check_step"},

      {"no-paths", "", "leave each path's outputs out of the file", storage, results,
       flag(&RunSpec::stores_paths), "stores_paths"},
      {"save-state", "", "store each path's final state, for --initial", storage, results,
       flag(&RunSpec::saves_state), "saves_state"},
      {"shard", "K/N", "run part K, from 0, of N; merge joins the parts", storage, extent, shard()},

      {"backend", "NAME", "auto (default), cuda or cpu", resources, nothing,
       choice(&RunSpec::kind, {"auto", "cuda", "cpu"})},
      {"threads", "N", "CPU threads (default: every available core)", resources, nothing,
       count(&RunSpec::threads, 1, 4096)},
      {"simd", "NAME", "CPU vectors: auto (default), scalar, avx2 or avx512", resources, nothing,
       choice(&RunSpec::simd, {"auto", "scalar", "avx2", "avx512"}, -1)},
      {"batch", "N", "most paths a batch; rounded down to a power of two, at least 1024", resources,
       nothing, count(&RunSpec::batch, 1)},
      {"device", "N", "which GPU (default 0)", gpu, nothing, count(&RunSpec::device, 0, 1023)},
      {"block-size", "N", "threads a block (default: 256, or what fills the GPU best)", gpu,
       nothing, count(&RunSpec::block_size, 1, 1 << 20)},
      {"params-memory", "WHERE", "global (default), zero-copy or constant", gpu, nothing,
       choice(&RunSpec::params_memory, {"global", "zero-copy", "constant"})},
      {"debug", "", "no optimisation, and symbols for gdb", build, nothing, flag(&RunSpec::debug)},
      {"fused", "",
       "let the compilers fuse multiplies and adds: faster, but not the same bits everywhere",
       build, path, flag(&RunSpec::fused)},
  };
}

}  // namespace

// Each statistic brings its own option. Levels are stored as the coordinate of their axis.
const std::vector<SpecField>& spec_fields() {
  static const std::vector<SpecField> all = [] {
    std::vector<SpecField> fields;
    for (const Statistic* statistic : all_statistics()) {
      if (const std::optional<StatisticOption> option = statistic->option()) {
        const bool has_levels = !option->axis.empty();
        fields.push_back({option->name, has_levels ? "P,P" : "", option->help,
                          FieldGroup::statistics, FieldRole::results,
                          codec::statistic(option->name, has_levels),
                          has_levels ? "" : option->name});
      }
    }
    for (SpecField& field : own_fields()) {
      const auto place = std::ranges::upper_bound(fields, field.group, {}, &SpecField::group);
      fields.insert(place, std::move(field));
    }
    return fields;
  }();
  return all;
}

const SpecField& spec_field(std::string_view name) {
  const auto found = std::ranges::find(spec_fields(), name, &SpecField::name);
  if (found == spec_fields().end()) {
    std::vector<std::string> names(spec_fields().size());
    std::ranges::transform(spec_fields(), names.begin(), &SpecField::name);
    refuse("a run has no option {}; {}", quote(name), suggest(name, names));
  }
  return *found;
}

bool SpecField::is_default(const RunSpec& spec) const {
  static const RunSpec defaults;
  return codec.get(spec) == codec.get(defaults);
}

std::vector<std::string> option_words(const RunSpec& spec, FieldRole role) {
  std::vector<std::string> words;
  for (const SpecField& field : spec_fields()) {
    const bool is_flag = field.codec.kind == FieldCodec::Kind::flag;
    if (field.role != role ||
        (field.is_default(spec) && (is_flag || !spec.given.contains(field.name)))) {
      continue;
    }
    for (const std::string& text : field.codec.get(spec)) {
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
  spec.set("seed", std::to_string(seed));
  // An array has no file to name. With this in its place, the command fails instead of doing
  // another run.
  const std::string no_file = "<an array that a program gave>";
  spec.scenario_file = spec.scenarios ? no_file : spec.scenario_file;
  spec.path_parameter_file = spec.path_parameters ? no_file : spec.path_parameter_file;
  spec.data_file = spec.data ? no_file : spec.data_file;
  spec.initial_file = spec.initial_states || spec.saved_states ? no_file : spec.initial_file;
  for (const auto& [name, table] : spec.tables) {
    spec.table_files.push_back(fmt::format("{}={}", name, no_file));
  }
  std::vector<std::string> words{model};
  for (const FieldRole role : {FieldRole::path, FieldRole::results}) {
    std::ranges::move(option_words(spec, role), std::back_inserter(words));
  }
  return words;
}

}  // namespace manypaths
