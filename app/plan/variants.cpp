#include "plan/variants.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "exec/path_sample.hpp"
#include "plan/inputs.hpp"

namespace manypaths {
namespace {

constexpr std::size_t most_sensitivities = 200;

// One number among the parameters; in a correlation matrix, also its mirror image.
struct Target {
  const mp_parameter* rule;
  std::vector<std::size_t> offsets;
};

const mp_parameter& rule_of(const Plugin& plugin, const std::string& name) {
  const auto field = std::ranges::find(plugin.parameters(), field_name_of(name), &Field::name);
  return plugin.table().parameters[field - plugin.parameters().begin()];
}

Target find_target(const Simulation& simulation, const std::string& name) {
  const Variation named{{name}, {}, 0, {}, "--sensitivity", {}};
  const Varier varier(simulation.plugin, simulation.parameters.lengths, named);
  const mp_parameter& rule = rule_of(simulation.plugin, name);
  if ((rule.rules & MP_RULE_WHOLE) != 0) {
    refuse(
        "--sensitivity: {} is a whole number, so it has no derivative; compare values with --sweep",
        name);
  }
  if (const auto& rows = simulation.path_parameters;
      rows &&
      !varier.overlap(Varier(simulation.plugin, simulation.parameters.lengths, *rows)).empty()) {
    refuse("--sensitivity: {} varies in --path-params, so it has no one value to move", name);
  }
  return {&rule, varier.offsets(0)};
}

// The parameter down and up. A side that its rule forbids stays at the value.
std::pair<double, double> bumped(double value, const mp_parameter& rule, double share) {
  const double step = share * (value == 0 ? 1 : std::abs(value));
  return {obeys(value - step, rule) ? value - step : value,
          obeys(value + step, rule) ? value + step : value};
}

Simulation variant_of(const Simulation& simulation, const Plugin& plugin) {
  Simulation variant(plugin);
  static_cast<Design&>(variant) = simulation;
  variant.parameters = simulation.parameters;
  variant.observe_nothing();
  variant.tallies.clear();
  variant.stores_paths = variant.saves_state = false;
  return variant;
}

Simulation derivative_variant(Simulation& simulation, const Target& target) {
  const std::optional<Plugin> plugin = simulation.plugin.derivatives();
  if (!plugin) {
    refuse(
        "the run has pathwise derivatives, and this build of {} no code for them; give its source, "
        "or build it with --derivatives",
        simulation.plugin.name());
  }
  Simulation variant = variant_of(simulation, *plugin);
  prepare_all_constants(variant, simulation.notices, [&](const Parameters& parameters) {
    Parameters paired{parameters.lengths, std::vector<double>(2 * parameters.values.size())};
    for (std::size_t i = 0; i < parameters.values.size(); ++i) {
      paired.values[2 * i] = parameters.values[i];
    }
    for (const std::size_t offset : target.offsets) {
      paired.values[2 * offset + 1] = 1;
    }
    return paired;
  });
  return variant;
}

Simulation bumped_variant(Simulation& simulation, const Target& target, bool up) {
  Simulation variant = variant_of(simulation, simulation.plugin);
  prepare_all_constants(variant, simulation.notices, [&](Parameters parameters) {
    const auto [lower, higher] =
        bumped(parameters.values[target.offsets[0]], *target.rule, simulation.bump);
    for (const std::size_t offset : target.offsets) {
      parameters.values[offset] = up ? higher : lower;
    }
    return parameters;
  });
  return variant;
}

void add_difference(Simulation& simulation, const std::string& name, const Target& target) {
  const Varier by_scenario(simulation.plugin, simulation.parameters.lengths, simulation.scenarios);
  Parameters parameters = simulation.parameters;
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    by_scenario.apply(scenario, parameters);
    const double value = parameters.values[target.offsets[0]];
    const auto [lower, higher] = bumped(value, *target.rule, simulation.bump);
    if (lower == higher) {
      refuse("--sensitivity: {} cannot move from {} by --bump {}", name, value, simulation.bump);
    }
    simulation.difference_spans.push_back(higher - lower);
    if (lower == value || higher == value) {
      simulation.notes.warn(
          "one_sided_difference",
          name +
              " lies at the edge of its range, so its difference is one-sided, and less accurate",
          {name});
    }
    if (value == 0) {
      simulation.notes.note(
          codes::absolute_bump,
          fmt::format("where {} is 0, its difference moves it by {} itself", name, simulation.bump),
          {name});
    }
  }
  try {
    for (const bool up : {true, false}) {
      simulation.further_variants.push_back(bumped_variant(simulation, target, up));
    }
  } catch (const InputError& error) {
    refuse("--sensitivity: with {} moved by --bump {}, {}", name, simulation.bump, error.what());
  }
}

}  // namespace

void resolve_sensitivities(Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  std::vector<std::string> names;
  for (const std::string& given : simulation.sensitivities) {
    const Target target = find_target(simulation, given);
    const bool is_symmetric = (target.rule->rules & MP_RULE_CORRELATION) != 0;
    const Field& field = plugin.parameters()[target.rule - plugin.table().parameters];
    for (const Element& element : elements(field, simulation.parameters.lengths)) {
      const std::size_t place = element.offset - field.offset;
      const bool is_new = !is_symmetric || place / field.extents[1] < place % field.extents[1];
      if ((given == element.name || (given == field.name && is_new)) &&
          std::ranges::count(names, element.name) == 0) {
        names.push_back(element.name);
      }
    }
  }
  if (names.size() > most_sensitivities) {
    refuse("--sensitivity names {}, and a run takes {}", counted(names.size(), "number"),
           most_sensitivities);
  }
  simulation.sensitivities = names;
  // Derivative code exists only for models whose paths cannot jump, and has one kernel.
  simulation.differences |=
      !names.empty() && (!plugin.derivatives() || simulation.path_parameters ||
                         simulation.generator == Generator::curand);
}

std::array<Parameters, 2> span_of_sensitivities(const Simulation& simulation, std::size_t scenario,
                                                double share) {
  const Parameters middle = parameters_of(simulation, scenario);
  std::array ends{middle, middle};
  for (std::size_t i = 0; i < simulation.sensitivities.size(); ++i) {
    const Target target = find_target(simulation, simulation.sensitivities[i]);
    const double rate = 1 - 0.1 * static_cast<double>(i % 7);
    const auto [lower, higher] =
        bumped(middle.values[target.offsets[0]], *target.rule, rate * share);
    for (const std::size_t offset : target.offsets) {
      ends[i % 2].values[offset] = lower;
      ends[1 - i % 2].values[offset] = higher;
    }
  }
  return ends;
}

std::array<Parameters, 2> ends_of_difference(const Simulation& simulation, std::size_t scenario,
                                             const std::string& name) {
  const Parameters middle = parameters_of(simulation, scenario);
  const Target target = find_target(simulation, name);
  const auto [lower, higher] =
      bumped(middle.values[target.offsets[0]], *target.rule, simulation.bump);
  std::array ends{middle, middle};
  for (const std::size_t offset : target.offsets) {
    ends[0].values[offset] = lower;
    ends[1].values[offset] = higher;
  }
  return ends;
}

void add_variants(Simulation& simulation) {
  simulation.further_variants.clear();
  simulation.difference_spans.clear();
  for (const std::string& name : simulation.sensitivities) {
    const Target target = find_target(simulation, name);
    if (simulation.differences) {
      add_difference(simulation, name, target);
    } else {
      simulation.further_variants.push_back(derivative_variant(simulation, target));
    }
  }
  if (simulation.halvings() > 0) {
    Simulation fine = variant_of(simulation, simulation.plugin);
    fine.level = 1;
    fine.steps *= 2;
    fine.dt /= 2;
    fine.calendar = simulation.calendar.halved();
    prepare_all_constants(fine, simulation.notices);
    simulation.further_variants.push_back(std::move(fine));
  }
}

}  // namespace manypaths
