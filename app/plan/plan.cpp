#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "exec/pilot.hpp"
#include "input/initial_file.hpp"
#include "plan/adjoint.hpp"
#include "plan/blocks.hpp"
#include "plan/continuation.hpp"
#include "plan/derivative_checks.hpp"
#include "plan/events.hpp"
#include "plan/exercise.hpp"
#include "plan/inputs.hpp"
#include "plan/islands.hpp"
#include "plan/levels.hpp"
#include "plan/probing.hpp"
#include "plan/sampling_rules.hpp"
#include "plan/single_trial.hpp"
#include "plan/tally_bins.hpp"
#include "plan/targets.hpp"
#include "plan/time_grid.hpp"
#include "plan/variants.hpp"
#include "stats/series_plan.hpp"
#include "stats/tail_errors.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {
namespace {

// Inputs with a row for each path fix the paths that there are; the user may take some of them.
void choose_paths(const RunSpec& spec, const InitialFile& initial, Simulation& simulation) {
  simulation.first_path = spec.has("first-path") ? spec.first_path : initial.first_path;
  simulation.paths = spec.has("paths") ? spec.paths : spec.default_paths;
  std::vector<std::pair<const char*, Range>> supplies;
  if (initial.states) {
    supplies.emplace_back("--initial", Range{initial.first_path, initial.rows});
  }
  if (simulation.path_parameters) {
    supplies.emplace_back("--path-params",
                          Range{0, simulation.path_parameters->rows * simulation.replicates});
  }
  if (!spec.has("paths") && !supplies.empty() &&
      supplies[0].second.holds({simulation.first_path, 1})) {
    simulation.paths = supplies[0].second.end() - simulation.first_path;
  }
  for (const auto& [option, rows] : supplies) {
    if (!rows.holds({simulation.first_path, simulation.paths})) {
      refuse("{} has rows for paths {} to {}, and the run wants {} from path {}", option,
             rows.first, rows.end() - 1, counted(simulation.paths, "path"), simulation.first_path);
    }
  }
  const std::uint64_t unit = simulation.path_parameters ? simulation.replicates : simulation.unit();
  for (const auto& [option, count] :
       {std::pair("--paths", simulation.paths), {"--first-path", simulation.first_path}}) {
    if (spec.whole_units && count % unit != 0) {
      refuse(
          "{} is {}, which is not whole {}; the nearest are {} and {}", option, count,
          simulation.path_parameters ? "rows of " + counted(unit, "replicate") : "antithetic pairs",
          count / unit * unit, (count / unit + 1) * unit);
    }
  }
}

void check_counts(const Simulation& simulation) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t last_path = simulation.independent ? independent_path_step - 1 : most;
  if (simulation.first_path > last_path ||
      simulation.paths - 1 > last_path - simulation.first_path) {
    refuse("--first-path {} with {} goes past the last path, 2^{} - 1", simulation.first_path,
           counted(simulation.paths, "path"), simulation.independent ? 44 : 64);
  }
  if (simulation.paths > most / simulation.steps / simulation.scenarios.rows) {
    refuse("{} of {} are more than 2^64 path-steps", counted(simulation.paths, "path"),
           counted(simulation.steps, "step"));
  }
  if (const std::uint64_t leaves = divide_up(simulation.paths, simulation.leaf());
      simulation.shards > leaves) {
    refuse("--shard asks for {}, but shards take paths {} at a time, so {} make at most {}",
           counted(simulation.shards, "shard"), with_commas(simulation.leaf()),
           counted(simulation.paths, "path"), with_commas(leaves));
  }
  const std::uint64_t most_steps = simulation.most_steps();
  if (simulation.first_step > most_steps || simulation.last_step() > most_steps) {
    refuse("--steps is {}, but the random numbers of a path of {} last for {}", simulation.steps,
           simulation.plugin.name(), counted(most_steps, "step"));
  }
}

constexpr std::size_t most_series = 2'000'000;

// These bound the memory that the statistics take, at about 2 GB.
void check_statistics(const Simulation& simulation) {
  const SeriesPlan plan(simulation);
  const std::size_t most_histograms = simulation.weight_column() ? 2'000 : 30'000;
  const bool too_many_histograms = plan.cells() > 0 && plan.probes() > most_histograms;
  const std::size_t count = too_many_histograms ? plan.probes() : plan.size();
  const std::size_t most = too_many_histograms ? most_histograms : most_series;
  if (count > most) {
    refuse(
        "the run would keep {}, and the limit is {}; use --outputs, --observe, a larger "
        "--observe-every or fewer scenarios",
        counted(count, too_many_histograms ? "histogram" : "running sum"), with_commas(most));
  }
}

// A run that has no room for these sums goes without those error bars.
void choose_tail_sums(Simulation& simulation) {
  const std::size_t without = SeriesPlan(simulation).size();
  simulation.tail_sums = !has_plain_tails(simulation);
  const std::size_t with = SeriesPlan(simulation).size();
  simulation.tail_sums &= with > without && with <= most_series;
  if (!simulation.weight.empty()) {
    simulation.notes.note("unweighted_means",
                          "--weight leaves the means, variances and ranges as they are");
  }
}

std::vector<Column> columns_of(const std::vector<Field>& fields, const AxisLengths& lengths,
                               bool from_state) {
  std::vector<Column> columns;
  for (const Field& field : fields) {
    for (const Element& element : elements(field, lengths)) {
      columns.push_back({(from_state ? "state." : "") + element.name, from_state, element.offset});
    }
  }
  return columns;
}

std::vector<Column> choose_columns(const Simulation& simulation,
                                   const std::vector<std::string>& outputs,
                                   const std::vector<std::string>& observed) {
  std::vector<Column> all =
      columns_of(simulation.plugin.outputs(), simulation.parameters.lengths, false);
  std::vector<Column> chosen = outputs.empty() ? all : std::vector<Column>{};
  std::ranges::copy(columns_of(simulation.plugin.state(), simulation.parameters.lengths, true),
                    std::back_inserter(all));
  for (const std::string& name : outputs) {
    for (const std::size_t index : select(all, name, "--outputs")) {
      if (std::ranges::count(chosen, all[index].name, &Column::name) == 0) {
        chosen.push_back(all[index]);
      }
    }
  }
  for (Column& column : chosen) {
    column.observed = observed.empty();
  }
  for (const std::string& name : observed) {
    for (const std::size_t index : select(chosen, name, "--observe")) {
      chosen[index].observed = true;
    }
  }
  return chosen;
}

void note_overridden_settings(const RunSpec& spec, Simulation& simulation) {
  for (const Setting& setting : spec.parameters) {
    const auto varies = [&](const Variation& variation) {
      return std::ranges::any_of(variation.names, [&](const std::string& name) {
        return name == setting.name || name == field_name_of(setting.name);
      });
    };
    if ((setting.origin.starts_with("--set") || setting.origin.starts_with("Run::")) &&
        (varies(simulation.scenarios) ||
         (simulation.path_parameters && varies(*simulation.path_parameters)))) {
      simulation.notes.warn("overridden_setting",
                            setting.name + " varies in this run, which overrides its --set",
                            {setting.name});
    }
  }
}

void choose_time_sensitivities(Simulation& simulation) {
  simulation.time_sensitivities =
      simulation.times() > 0 && !simulation.sensitivities.empty() && !simulation.adjoint;
  if (simulation.time_sensitivities && SeriesPlan(simulation).size() > most_series) {
    simulation.time_sensitivities = false;
    simulation.notes.note("final_sensitivities",
                          "derivatives at every observation would take too many sums, so they are "
                          "at the last step alone; use --observe");
  }
}

void prepare_plan(Simulation& simulation, const std::vector<std::string>& outputs,
                  const std::vector<std::string>& observed,
                  const std::vector<std::string>& controls) {
  check_estimator(simulation);
  check_counts(simulation);
  simulation.columns = choose_columns(simulation, outputs, observed);
  set_controls(simulation, controls);
  check_statistics(simulation);
  simulation.notices = {};
  prepare_all_constants(simulation, simulation.notices);
}

void add_variants_and_notices(Simulation& simulation) {
  add_variants(simulation);
  simulation.notices.add_warnings_to(simulation.notes, simulation.plugin.name());
}

}  // namespace

Simulation plan_simulation(const Plugin& plugin, const RunSpec& spec) {
  return plan_simulation(plugin, spec, Resources{spec});
}

Simulation plan_simulation(const Plugin& model, const RunSpec& spec, const Resources& resources) {
  if (spec.given.contains("train-paths") && !model.offers(MP_CALL_EXERCISE)) {
    refuse("--train-paths is for early exercise, and {} has no MP_BASIS and exercise_value",
           model.name());
  }
  const Plugin plugin = fits_exercise_rule(model, spec) && !spec.has_initial_states()
                            ? model.narrowed_to(resolve_parameters(model, spec.parameters).lengths)
                            : model;
  Simulation simulation(plugin);
  static_cast<Settings&>(simulation) = spec;
  simulation.precision = plugin.is_single() ? Precision::float32 : Precision::float64;
  simulation.notes = spec.notes;
  check_model_suits_method(simulation);
  InitialFile initial;
  if (spec.saved_states) {
    initial = initial_from_saved(spec.saved_states, plugin, spec.restart_stopped);
  } else if (!spec.initial_file.empty() && h5::is_hdf5(spec.initial_file)) {
    initial = open_initial_hdf5(spec.initial_file, plugin, spec.restart_stopped);
  }
  simulation.parameters = resolve_parameters(
      plugin, initial.earlier ? with_inherited(*initial.earlier, plugin, spec) : spec.parameters);
  if (spec.initial_states) {
    initial = initial_from_array(*spec.initial_states, plugin, simulation.parameters.lengths,
                                 simulation.notes);
  } else if (!spec.initial_file.empty() && !initial.states) {
    initial = read_initial_csv(spec.initial_file, plugin, simulation.parameters.lengths,
                               simulation.notes);
  }
  const Design* earlier = initial.earlier ? &initial.earlier->design : nullptr;
  simulation.today = spec.today.empty() && earlier != nullptr ? earlier->today : spec.today;
  if (earlier != nullptr && !earlier->today.empty() &&
      read_date(simulation.today) != read_date(earlier->today)) {
    refuse("--today is {}, but the saved states count their time from {}; leave --today out",
           spec.today, earlier->today);
  }
  read_inputs(spec, simulation);
  note_overridden_settings(spec, simulation);

  choose_even_steps(spec, simulation);
  start_from(initial, spec, simulation);
  if (simulation.filters()) {
    plan_filter(spec, simulation);
  } else {
    choose_calendar(spec, earlier, simulation);
    choose_observed_steps(spec, simulation);
  }
  choose_meshes(simulation);
  choose_paths(spec, initial, simulation);
  if (simulation.islands > 0) {
    choose_islands(simulation);
  }
  choose_blocks(initial, simulation);
  resolve_sensitivities(spec, simulation);
  choose_exercise_derivatives(spec, simulation);
  simulation.searching = !spec.tolerances.empty() || spec.is_multilevel();
  simulation.tolerance_cap = simulation.searching ? simulation.paths : 0;
  std::vector<std::string> outputs = spec.outputs;
  for (const std::string& text : outputs.empty() ? std::vector<std::string>{} : spec.controls) {
    outputs.push_back(split_control(text).control);
  }
  std::vector<std::string> observed = spec.observed;
  for (std::vector<std::string>* names : {&outputs, &observed}) {
    if (!names->empty() && !spec.weight.empty()) {
      names->push_back(spec.weight);
    }
  }
  prepare_plan(simulation, outputs, observed, spec.controls);
  check_start_events(simulation);
  choose_adjoint(spec, simulation);
  choose_time_sensitivities(simulation);
  check_derivatives(spec, resources, simulation);
  add_variants_and_notices(simulation);
  if (simulation.splits()) {
    choose_score_levels(spec, simulation);
  }
  check_island_records(simulation);
  fit_exercise_rules(simulation, resources);
  choose_tail_sums(simulation);
  simulation.pilot_paths = pilot_size(simulation);
  check_control_means(simulation);
  note_near_exact_controls(simulation);
  note_uncoupled_draws(simulation);
  note_model_behaviour(simulation, resources);
  note_rounding(simulation, resources);
  note_unresolved_peaks(simulation);
  if (const std::uint64_t steps =
          simulation.is_multilevel() ? survey_levels(simulation, resources) : 0;
      steps > simulation.steps && !spec.has("steps") && !spec.has("dt") && spec.times.empty() &&
      spec.max_dt.empty()) {
    RunSpec finer = spec;
    finer.set("steps", std::to_string(steps));
    finer.notes.note("levels_start_finer",
                     fmt::format("the levels start from {}, since paths blow up on fewer",
                                 counted(steps, "step")));
    return plan_simulation(model, finer, resources);
  }
  return simulation;
}

void complete_plan(Simulation& simulation, const std::vector<std::string>& outputs,
                   const std::vector<std::string>& observed,
                   const std::vector<std::string>& controls) {
  prepare_plan(simulation, outputs, observed, controls);
  add_variants_and_notices(simulation);
}

}  // namespace manypaths
