#include "plan/continuation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "plan/steps.hpp"

namespace manypaths {
namespace {

std::size_t size_of(const NamedValues& parameter) {
  std::size_t size = 1;
  for (const std::size_t length : parameter.shape) {
    size *= length;
  }
  return size;
}

bool was_sobol(const SavedRun& earlier) { return earlier.plan.noise.generator == Generator::sobol; }

void check_inputs_are_repeated(const SavedRun& earlier, const RunSpec& spec) {
  if (earlier.had_path_parameters && !spec.has_path_parameters()) {
    refuse("the saved run had --path-params; give it again");
  }
  // The error bar needs the sample units that the states were made in.
  if (earlier.had_path_parameters && spec.sampling.replicates != earlier.plan.sampling.replicates) {
    refuse("the saved run had --replicates {}; give it again", earlier.plan.sampling.replicates);
  }
  if (earlier.plan.noise.antithetic && !spec.noise.antithetic && !was_sobol(earlier)) {
    refuse("the saved run had --antithetic, so its states come in pairs; give it again");
  }
  for (const std::string& name : earlier.lost_inputs) {
    if (name == "calendar") {
      refuse(
          "{} is a copy without the saved run's groups, so its uneven steps and events are lost; "
          "copy the whole file, and resample it with h5py",
          quote(spec.initial_file));
    }
    const auto is_it = [&](std::string_view given) {
      return given == name || given == field_name_of(name);
    };
    if (std::ranges::none_of(std::views::keys(spec.tables), is_it) &&
        std::ranges::none_of(spec.table_files, is_it,
                             [](const std::string& text) { return trim(split(text, '=')[0]); })) {
      refuse("{} is a copy without the saved run's table {}; give it again with --table",
             quote(spec.initial_file), name);
    }
  }
}

// The parameters that now have other values than those under which the states were saved.
std::vector<std::string> changed_parameters(const SavedRun& earlier, const Plan& plan) {
  const Varier varier(plan.model.plugin, plan.model.parameters.lengths, plan.inputs.scenarios);
  std::vector<std::string> names;
  for (const NamedValues& saved : earlier.parameters) {
    const auto field = std::ranges::find(plan.model.plugin.parameters(), saved.name, &Field::name);
    const std::size_t size = size_of(saved);
    Parameters parameters = plan.model.parameters;
    for (std::size_t scenario = 0;
         field != plan.model.plugin.parameters().end() && scenario < plan.scenarios(); ++scenario) {
      varier.apply(scenario, parameters);
      if (!std::ranges::equal(
              parameters.of(*field),
              std::span(saved.values).subspan(scenario * size % saved.values.size(), size))) {
        names.push_back(saved.name);
        break;
      }
    }
  }
  return names;
}

void continue_run(const SavedRun& earlier, const RunSpec& spec, Plan& plan) {
  check_inputs_are_repeated(earlier, spec);
  // A horizon may restate the step size.
  if (earlier.plan.grid.calendar.empty() && (spec.has("dt") || spec.has("horizon")) &&
      std::abs(plan.grid.dt - earlier.plan.grid.dt) > 1e-12 * earlier.plan.grid.dt) {
    refuse("the saved states have a step size of {}, not {}; leave out --dt and --horizon",
           earlier.plan.grid.dt, plan.grid.dt);
  }
  plan.grid.dt = earlier.plan.grid.dt;
  plan.grid.first_step = earlier.plan.grid.last_step();
  plan.noise.seed = spec.has("seed") ? spec.noise.seed : earlier.plan.noise.seed;
  plan.noise.independent |= earlier.plan.noise.independent;
  if (const std::vector<std::string> names = changed_parameters(earlier, plan); !names.empty()) {
    plan.notes.warn("changed_parameters",
                    "the values of " + join(names) +
                        " are not those under which the states were saved; anything in a "
                        "state that follows from them is of the old ones",
                    names);
  }
  // This holds for all runs that descend from the states, as does a resampling.
  if (was_sobol(earlier) || earlier.plan.notes.has(codes::sobol_states)) {
    plan.notes.warn(codes::sobol_states,
                    "the initial states were made under Sobol, so they are not independent, "
                    "as the error bar takes them to be");
  } else if (earlier.plan.noise.generator != plan.noise.generator) {
    plan.notes.warn("changed_generator", "the states were saved under --generator " +
                                             name_of(earlier.plan.noise.generator));
  }
  if (earlier.plan.model.precision != plan.model.precision) {
    plan.notes.warn("changed_precision", "the states were saved under --precision " +
                                             name_of(earlier.plan.model.precision));
  }
  if (earlier.parameters.empty() && !plan.model.plugin.parameters().empty()) {
    plan.notes.warn(
        "lost_parameters",
        "the initial file has lost its parameters, so this run has the defaults and what you set");
  }
}

}  // namespace

void inherit_from_saved_run(RunSpec& spec) {
  const std::optional<SavedRun> earlier = spec.saved_states
                                              ? saved_run_of(spec.saved_states->results)
                                              : read_saved_run(spec.initial_file);
  if (!earlier) {
    return;
  }
  spec.saved_tables = earlier->plan.inputs.tables;
  if (!spec.max_dt.empty()) {
    return;
  }
  const std::vector<std::string>& words = earlier->arguments;
  if (const auto option = std::ranges::find(words, "--max-dt"); words.end() - option > 1) {
    spec.max_dt = option[1];
  } else if (earlier->plan.sampling.islands > 0 && !spec.has("dt") && !spec.has("horizon")) {
    spec.max_dt = fmt::format("{}", earlier->plan.grid.longest_step());
  }
}

std::vector<ParameterValue> with_inherited(const SavedRun& earlier, const Plugin& plugin,
                                           const RunSpec& spec) {
  std::vector<ParameterValue> settings;
  for (const NamedValues& parameter : earlier.parameters) {
    if (std::ranges::count(plugin.parameters(), parameter.name, &Field::name) > 0) {
      ParameterValue& setting = settings.emplace_back(
          ParameterValue{parameter.name, {}, spec.saved_states ? "--initial" : spec.initial_file});
      const std::size_t width = parameter.shape.empty() ? 1 : parameter.shape.back();
      for (std::size_t first = 0; first < size_of(parameter); first += width) {
        setting.rows.emplace_back(&parameter.values[first], &parameter.values[first] + width);
      }
    }
  }
  settings.insert(settings.end(), spec.parameters.begin(), spec.parameters.end());
  return settings;
}

void start_from(const InitialFile& initial, const RunSpec& spec, Plan& plan) {
  plan.inputs.initial = initial.states;
  plan.inputs.initial_scenarios = initial.states ? initial.scenarios : 0;
  plan.inputs.initial_digest = initial.digest;
  if (initial.scenarios != 1 && initial.scenarios != plan.scenarios()) {
    refuse("{} holds the states of {}, and this run has {}; repeat its --sweep and --scenarios",
           spec.saved_states ? "--initial" : quote(spec.initial_file),
           counted(initial.scenarios, "scenario"), plan.scenarios());
  }
  // A result may be replaced by its own continuation, which holds a copy of the states.
  if (!initial.earlier && !spec.initial_file.empty()) {
    plan.notes.record_input(spec.initial_file);
  }
  if (initial.resampled ||
      (initial.earlier && initial.earlier->plan.notes.has(codes::resampled_states))) {
    plan.notes.warn(codes::resampled_states,
                    "the initial states were resampled or edited; the error bars take them as "
                    "given, and leave out the chance in choosing them");
  }
  if (initial.all_paths_ended) {
    plan.notes.warn("all_paths_ended",
                    fmt::format("every path of {} had already stopped or failed, so no step "
                                "is taken; --restart-stopped lets those that stopped go on",
                                initial.scenarios > 1 ? "a scenario of the initial states"
                                                      : "the initial states"));
  }
  if (initial.earlier) {
    continue_run(*initial.earlier, spec, plan);
  } else if (initial.states && !spec.has("seed")) {
    plan.notes.warn(
        "reused_seed",
        "if a run with seed 0 made the initial states, its noise now drives them again; give a "
        "--seed of their own");
  }
}

}  // namespace manypaths
