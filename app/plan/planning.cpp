#include "plan/planning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "input/initial_file.hpp"
#include "plan/blocks.hpp"
#include "plan/book.hpp"
#include "plan/continuation.hpp"
#include "plan/events.hpp"
#include "plan/float32_bias.hpp"
#include "plan/inputs.hpp"
#include "plan/probing.hpp"
#include "plan/sampling_rules.hpp"
#include "plan/soundness.hpp"
#include "plan/steps.hpp"
#include "plan/table_peaks.hpp"
#include "run/pilot.hpp"
#include "stats/series_layout.hpp"
#include "stats/tail_errors.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {
namespace {

// Inputs with a row for each path fix the paths that there are; the user may take some of them.
void choose_paths(const RunSpec& spec, const InitialFile& initial, Plan& plan) {
  plan.sampling.first_path = spec.has("first-path") ? spec.sampling.first_path : initial.first_path;
  plan.sampling.paths = spec.has("paths") ? spec.sampling.paths : spec.default_paths;
  std::vector<std::pair<const char*, Range>> supplies;
  if (initial.states) {
    supplies.emplace_back("--initial", Range{initial.first_path, initial.rows});
  }
  if (plan.inputs.path_parameters) {
    supplies.emplace_back("--path-params",
                          Range{0, plan.inputs.path_parameters->rows * plan.sampling.replicates});
  }
  if (!spec.has("paths") && !supplies.empty() &&
      supplies[0].second.holds({plan.sampling.first_path, 1})) {
    plan.sampling.paths = supplies[0].second.end() - plan.sampling.first_path;
  }
  for (const auto& [option, rows] : supplies) {
    if (!rows.holds({plan.sampling.first_path, plan.sampling.paths})) {
      refuse("{} has rows for paths {} to {}, and the run wants {} from path {}", option,
             rows.first, rows.end() - 1, counted(plan.sampling.paths, "path"),
             plan.sampling.first_path);
    }
  }
  const std::uint64_t unit = plan.inputs.path_parameters ? plan.sampling.replicates : plan.unit();
  for (const auto& [option, count] :
       {std::pair("--paths", plan.sampling.paths), {"--first-path", plan.sampling.first_path}}) {
    if (spec.whole_units && count % unit != 0) {
      refuse("{} is {}, which is not whole {}; the nearest are {} and {}", option, count,
             plan.inputs.path_parameters ? "rows of " + counted(unit, "replicate")
                                         : "antithetic pairs",
             count / unit * unit, (count / unit + 1) * unit);
    }
  }
}

void check_counts(const Plan& plan) {
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t last_path = plan.noise.independent ? independent_path_step - 1 : most;
  if (plan.sampling.first_path > last_path ||
      plan.sampling.paths - 1 > last_path - plan.sampling.first_path) {
    refuse("--first-path {} with {} goes past the last path, 2^{} - 1", plan.sampling.first_path,
           counted(plan.sampling.paths, "path"), plan.noise.independent ? 44 : 64);
  }
  if (plan.sampling.paths > most / plan.grid.steps / plan.scenarios()) {
    refuse("{} of {} are more than 2^64 path-steps", counted(plan.sampling.paths, "path"),
           counted(plan.grid.steps, "step"));
  }
  if (const std::uint64_t leaves = divide_up(plan.sampling.paths, plan.sampling.leaf());
      plan.sampling.shards > leaves) {
    refuse("--shard asks for {}, but shards take paths {} at a time, so {} make at most {}",
           counted(plan.sampling.shards, "shard"), with_commas(plan.sampling.leaf()),
           counted(plan.sampling.paths, "path"), with_commas(leaves));
  }
  const std::uint64_t max_steps = plan.max_steps();
  if (plan.grid.first_step > max_steps || plan.grid.last_step() > max_steps) {
    refuse("--steps is {}, but the random numbers of a path of {} last for {}", plan.grid.steps,
           plan.model.plugin.name(), counted(max_steps, "step"));
  }
}

// These bound the memory that the statistics take, at about 2 GB.
void check_statistics(const Plan& plan) {
  const SeriesLayout layout(plan);
  const std::size_t max_histograms = plan.outputs.weight_column() ? 2'000 : 30'000;
  const bool too_many_histograms = layout.cells() > 0 && layout.slots() > max_histograms;
  const std::size_t count = too_many_histograms ? layout.slots() : layout.size();
  const std::size_t most = too_many_histograms ? max_histograms : max_series;
  if (count > most) {
    refuse(
        "the run would keep {}, and the limit is {}; use --outputs, --observe, a larger "
        "--observe-every or fewer scenarios",
        counted(count, too_many_histograms ? "histogram" : "running sum"), with_commas(most));
  }
}

// A run that has no room for these sums goes without those error bars.
void choose_tail_sums(Plan& plan) {
  const std::size_t without = SeriesLayout(plan).size();
  plan.outputs.tail_sums = !has_plain_tails(plan);
  const std::size_t with = SeriesLayout(plan).size();
  plan.outputs.tail_sums &= with > without && with <= max_series;
  if (!plan.outputs.weight.empty()) {
    plan.notes.note("unweighted_means",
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

// The columns that the names select, each once. A restored plan names every element of a long
// array, so an element is looked up, and not searched for.
std::vector<std::size_t> select_all(const std::vector<Column>& columns,
                                    const std::vector<std::string>& names,
                                    const std::string& option) {
  std::unordered_map<std::string_view, std::size_t> elements;
  for (std::size_t i = 0; i < columns.size() && !names.empty(); ++i) {
    if (columns[i].name.ends_with(']')) {
      elements.emplace(columns[i].name, i);
    }
  }
  std::vector<std::size_t> indices;
  std::vector<bool> is_taken(columns.size());
  for (const std::string& name : names) {
    const auto element = elements.find(name);
    for (const std::size_t index :
         element != elements.end() ? std::vector{element->second} : select(columns, name, option)) {
      if (!is_taken[index]) {
        is_taken[index] = true;
        indices.push_back(index);
      }
    }
  }
  return indices;
}

std::vector<Column> choose_columns(const Plan& plan, const std::vector<std::string>& outputs,
                                   const std::vector<std::string>& observed) {
  std::vector<Column> all =
      columns_of(plan.model.plugin.outputs(), plan.model.parameters.lengths, false);
  std::vector<Column> chosen = outputs.empty() ? all : std::vector<Column>{};
  // A model without outputs of its own shows its state, in which a solver's numbers say nothing.
  std::erase_if(chosen, [](const Column& column) {
    return std::ranges::any_of(std::array{".time", ".elapsed", ".step_size"},
                               [&](const char* member) { return column.name.ends_with(member); });
  });
  std::ranges::copy(columns_of(plan.model.plugin.state(), plan.model.parameters.lengths, true),
                    std::back_inserter(all));
  for (const std::size_t index : select_all(all, outputs, "--outputs")) {
    chosen.push_back(all[index]);
  }
  for (Column& column : chosen) {
    column.observed = observed.empty();
  }
  for (const std::size_t index : select_all(chosen, observed, "--observe")) {
    chosen[index].observed = true;
  }
  return chosen;
}

void note_overridden_settings(const RunSpec& spec, Plan& plan) {
  for (const ParameterValue& setting : spec.parameters) {
    const auto varies = [&](const ParameterTable& variation) {
      return std::ranges::any_of(variation.names, [&](const std::string& name) {
        return name == setting.name || name == field_name_of(setting.name);
      });
    };
    if ((setting.origin.starts_with("--set") || setting.origin.starts_with("Run::")) &&
        (varies(plan.inputs.scenarios) ||
         (plan.inputs.path_parameters && varies(*plan.inputs.path_parameters)))) {
      plan.notes.warn("overridden_setting",
                      setting.name + " varies in this run, which overrides its --set",
                      {setting.name});
    }
  }
}

void prepare_plan(Plan& plan, const std::vector<std::string>& outputs,
                  const std::vector<std::string>& observed,
                  const std::vector<std::string>& controls) {
  check_estimator(plan);
  for (const Method* method : plan.methods.used()) {
    method->check(plan);
  }
  check_counts(plan);
  plan.outputs.columns = choose_columns(plan, outputs, observed);
  plan.outputs.labels = column_labels(plan);
  set_controls(plan, controls);
  static_cast<void>(plan.methods.leader().goals(plan));  // refuses those that are malformed
  check_statistics(plan);
  plan.model.notices = {};
  plan.model.constants =
      prepare_all_constants(plan, plan.model.plugin, plan.grid, plan.model.notices);
}

void add_programs(Plan& plan) {
  plan.coupled.clear();
  for (Method* method : plan.methods.used()) {
    method->add_programs(plan);
  }
  if (plan.outputs.check_step) {
    plan.coupled.push_back(half_step_program(plan, plan.model.notices));
  }
  plan.model.notices.add_warnings_to(plan.notes, plan.model.plugin.name());
}

// Gives the plan its parameters, and returns the initial states.
InitialFile read_start(const RunSpec& spec, Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  InitialFile initial;
  if (spec.saved_states) {
    initial = initial_from_saved(spec.saved_states, plugin, spec.restart_stopped);
  } else if (!spec.initial_file.empty() && h5::is_hdf5(spec.initial_file)) {
    initial = open_initial_hdf5(spec.initial_file, plugin, spec.restart_stopped);
  }
  plan.model.parameters = resolve_parameters(
      plugin, initial.earlier ? with_inherited(*initial.earlier, plugin, spec) : spec.parameters);
  plan.inputs.book = spec.book;
  if (initial.earlier) {
    inherit_book(initial.earlier->plan.inputs.book, plan);
  }
  const AxisLengths& lengths = plan.model.parameters.lengths;
  if (const ParameterTable* states = spec.array("initial")) {
    initial = initial_from_array(*states, plugin, lengths, plan.notes);
  } else if (!spec.initial_file.empty() && !initial.states) {
    initial = read_initial_csv(spec.initial_file, plugin, lengths, plan.notes);
  }
  if (const std::string saved = initial.earlier ? initial.earlier->plan.grid.today : "";
      !saved.empty()) {
    plan.grid.today = spec.grid.today.empty() ? saved : spec.grid.today;
    if (read_date(plan.grid.today) != read_date(saved)) {
      refuse("--today is {}, but the saved states count their time from {}; leave --today out",
             spec.grid.today, saved);
    }
  }
  return initial;
}

// A book is read before the initial states, and its dates count from their --today too.
RunSpec with_saved_today(RunSpec spec) {
  if (!spec.grid.today.empty()) {
    return spec;
  }
  if (spec.saved_states) {
    spec.grid.today = spec.saved_states->results.plan.grid.today;
  } else if (!spec.initial_file.empty() && h5::is_hdf5(spec.initial_file)) {
    if (const auto earlier = read_saved_run(spec.initial_file)) {
      spec.grid.today = earlier->plan.grid.today;
    }
  }
  return spec;
}

// The columns that controls and weights need join those that the user has named.
void prepare_named(const RunSpec& spec, Plan& plan) {
  std::vector<std::string> outputs = spec.output_names;
  for (const std::string& text : outputs.empty() ? std::vector<std::string>{} : spec.controls) {
    outputs.push_back(split_control(text).control);
  }
  std::vector<std::string> observed = spec.observed_names;
  for (std::vector<std::string>* names : {&outputs, &observed}) {
    if (!names->empty() && !spec.outputs.weight.empty()) {
      names->push_back(spec.outputs.weight);
    }
  }
  prepare_plan(plan, outputs, observed, spec.controls);
}

}  // namespace

void try_paths(Plan& plan, const Resources& resources) {
  const Trial trial(plan, resources);
  check_control_means(trial);
  for (const auto find : {find_near_exact_controls, find_model_behaviour, find_float32_bias}) {
    plan.notes.add(find(trial));
  }
  note_unresolved_peaks(plan);
}

Plan plan_run(const Plugin& plugin, const RunSpec& spec, const Resources& resources) {
  if (spec.has_unread_book()) {
    return plan_run(plugin, with_book_read(with_saved_today(spec), plugin), resources);
  }
  Plan plan{PlannedModel::of(plugin),
            {},
            spec.grid,
            spec.noise,
            spec.sampling,
            spec.outputs,
            spec.methods,
            {},
            spec.notes};
  for (Method* method : plan.methods.all()) {
    // Saved states have the model's full room.
    method->adopt(plan, [&] {
      return spec.has_initial_states() ? AxisLengths{}
                                       : resolve_parameters(plugin, spec.parameters).lengths;
    });
  }
  const InitialFile initial = read_start(spec, plan);
  read_inputs(spec, plan);
  note_overridden_settings(spec, plan);
  choose_even_steps(spec, plan);
  start_from(initial, spec, plan);
  plan.methods.leader().plan_steps(spec, initial.earlier ? &initial.earlier->plan : nullptr, plan);
  choose_paths(spec, initial, plan);
  choose_blocks(initial, plan);
  for (Method* method : plan.methods.all()) {
    method->resolve(spec, plan);
  }
  plan.sampling.cap = plan.sampling.searching ? plan.sampling.paths : 0;
  prepare_named(spec, plan);
  check_start_events(plan);
  for (Method* method : plan.methods.used()) {
    method->tune(spec, resources, plan);
  }
  add_programs(plan);
  choose_tail_sums(plan);
  plan.outputs.pilot_paths = pilot_size(plan);
  if (!plan.methods.traits().has_stage) {
    try_paths(plan, resources);
  }
  for (Method* method : plan.methods.used()) {
    if (const std::optional<RunSpec> better = method->review(spec, resources, plan)) {
      return plan_run(plugin, *better, resources);
    }
  }
  return plan;
}

Plan completed(Plan plan) {
  prepare_plan(plan, plan.outputs.column_names(), plan.outputs.observed_names(),
               control_texts(plan));
  add_programs(plan);
  return plan;
}

Plan run_stages(Plan plan, Stage& stage) {
  if (plan.methods.traits().has_stage) {
    for (Method* method : plan.methods.used()) {
      method->run_stage(stage, plan);
    }
    plan.has_run_stages = true;
  }
  return plan;
}

Plan run_stages(Plan plan, const Resources& resources, Sections& sections) {
  Stage stage{resources, sections, [&](double /*done*/, double /*all*/, const auto& /*update*/) {
                throw_if_stopped(resources.stop);
              }};
  const bool had_run_stages = plan.has_run_stages;
  plan = run_stages(std::move(plan), stage);
  if (plan.has_run_stages && !had_run_stages) {
    try_paths(plan, resources);
  }
  return plan;
}

}  // namespace manypaths
