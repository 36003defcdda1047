#include "run/continuation.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

std::size_t size_of(const NamedValues& parameter) {
  std::size_t size = 1;
  for (const std::size_t length : parameter.shape) {
    size *= length;
  }
  return size;
}

bool was_sobol(const SavedRun& earlier) { return earlier.generator == name_of(Generator::sobol); }

void check_inputs_are_repeated(const SavedRun& earlier, const Request& request) {
  if (earlier.had_path_parameters && !request.path_parameter_file) {
    refuse("the saved run had --path-params; give it again");
  }
  // The error bar needs the sample units that the states were made in.
  if (earlier.had_path_parameters && request.replicates.value_or(1) != earlier.replicates) {
    refuse("the saved run had --replicates {}; give it again", earlier.replicates);
  }
  if (earlier.antithetic && !request.estimator.antithetic && !was_sobol(earlier)) {
    refuse("the saved run had --antithetic, so its states come in pairs; give it again");
  }
  for (const std::string& name : earlier.given_tables) {
    if (std::ranges::none_of(request.tables, [&](const std::string& text) {
          return trim(split(text, '=')[0]) == name;
        })) {
      refuse("the saved run had --table {}=FILE; give it again", name);
    }
  }
}

// The first parameter that differed between the saved scenarios and now has other values; or empty.
std::string changed_sweep(const SavedRun& earlier, const Simulation& simulation) {
  const Varier varier(simulation.plugin, simulation.parameters.lengths, simulation.scenarios);
  for (const NamedValues& saved : earlier.parameters) {
    const auto field = std::ranges::find(simulation.plugin.parameters(), saved.name, &Field::name);
    const auto first = saved.values.begin();
    if (field == simulation.plugin.parameters().end() ||
        std::equal(first + static_cast<std::ptrdiff_t>(size_of(saved)), saved.values.end(),
                   first)) {
      continue;
    }
    std::vector<double> now;
    Parameters parameters = simulation.parameters;
    for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
      varier.apply(scenario, parameters);
      std::ranges::copy(parameters.of(*field), std::back_inserter(now));
    }
    if (now != saved.values) {
      return saved.name;
    }
  }
  return "";
}

void continue_run(const SavedRun& earlier, const Request& request, Simulation& simulation) {
  check_inputs_are_repeated(earlier, request);
  // A horizon may restate the step size.
  if ((request.dt || request.horizon) &&
      std::abs(simulation.dt - earlier.dt) > 1e-12 * earlier.dt) {
    refuse("the saved states have a step size of {}, not {}; leave out --dt and --horizon",
           earlier.dt, simulation.dt);
  }
  simulation.dt = earlier.dt;
  simulation.first_step = earlier.last_step;
  simulation.seed = request.seed.value_or(earlier.seed);
  simulation.independent |= earlier.independent;
  if (const std::string name = changed_sweep(earlier, simulation); !name.empty()) {
    simulation.notes.push_back("the scenarios' values of " + name +
                               " are not those under which their states were saved");
  }
  if (earlier.generator != name_of(simulation.generator)) {
    simulation.notes.push_back(
        "the states were saved under --generator " + earlier.generator +
        (was_sobol(earlier) ? ", so they are not independent, as the error bar takes them to be"
                            : ""));
  }
  if (earlier.parameters.empty() && !simulation.plugin.parameters().empty()) {
    simulation.notes.emplace_back(
        "the initial file has lost its parameters, so this run has the defaults and what you set");
  }
}

}  // namespace

std::vector<Setting> with_inherited(const SavedRun& earlier, const Plugin& plugin,
                                    const Request& request) {
  std::vector<Setting> settings;
  for (const NamedValues& parameter : earlier.parameters) {
    if (std::ranges::count(plugin.parameters(), parameter.name, &Field::name) > 0) {
      Setting& setting = settings.emplace_back(Setting{parameter.name, {}, *request.initial_file});
      const std::size_t width = parameter.shape.empty() ? 1 : parameter.shape.back();
      for (std::size_t first = 0; first < size_of(parameter); first += width) {
        setting.rows.emplace_back(&parameter.values[first], &parameter.values[first] + width);
      }
    }
  }
  settings.insert(settings.end(), request.settings.begin(), request.settings.end());
  return settings;
}

void start_from(const InitialFile& initial, const Request& request, Simulation& simulation) {
  simulation.initial = initial.states;
  simulation.initial_scenarios = initial.states ? initial.scenarios : 0;
  simulation.initial_digest = initial.digest;
  if (initial.scenarios != 1 && initial.scenarios != simulation.scenarios.rows) {
    refuse("{} holds the states of {}, and this run has {}; repeat its --sweep and --scenarios",
           quote(*request.initial_file), counted(initial.scenarios, "scenario"),
           simulation.scenarios.rows);
  }
  if (initial.resampled) {
    simulation.notes.emplace_back(
        "the initial states were resampled or edited; copies of one state share their past, so the "
        "error bars can be too small");
  }
  if (initial.earlier) {
    continue_run(*initial.earlier, request, simulation);
  }
}

}  // namespace manypaths
