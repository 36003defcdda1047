#include "plan/variants.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "design/bumps.hpp"
#include "exec/path_sample.hpp"
#include "plan/inputs.hpp"

namespace manypaths {
namespace {

constexpr std::size_t most_sensitivities = 200;

// One number among the parameters; in a correlation matrix, also its mirror image.
struct Target {
  const mp_parameter* rule;
  std::vector<std::size_t> offsets;
  std::optional<double> amount;  // of its bump, if that is absolute
};

const mp_parameter& rule_of(const Plugin& plugin, const std::string& name) {
  const auto field = std::ranges::find(plugin.parameters(), field_name_of(name), &Field::name);
  return plugin.table().parameters[field - plugin.parameters().begin()];
}

Target find_target(const Simulation& simulation, const std::string& name,
                   const std::string& option = "--sensitivity") {
  const Variation named{{name}, {}, 0, {}, option, {}};
  const Varier varier(simulation.plugin, simulation.parameters.lengths, named);
  const mp_parameter& rule = rule_of(simulation.plugin, name);
  if ((rule.rules & MP_RULE_WHOLE) != 0) {
    refuse("{}: {} is a whole number, so it has no derivative; compare values with --sweep", option,
           name);
  }
  if (const auto& rows = simulation.path_parameters;
      rows &&
      !varier.overlap(Varier(simulation.plugin, simulation.parameters.lengths, *rows)).empty()) {
    refuse("{}: {} varies in --path-params, so it has no one value to move", option, name);
  }
  return {&rule, varier.offsets(0), absolute_bump(simulation, name)};
}

// The parameter down and up. A side that its rule forbids stays at the value.
std::pair<double, double> bumped(double value, const Target& target, double share) {
  const double step = target.amount.value_or(share * (value == 0 ? 1 : std::abs(value)));
  return {obeys(value - step, *target.rule) ? value - step : value,
          obeys(value + step, *target.rule) ? value + step : value};
}

Simulation variant_of(const Simulation& simulation, const Plugin& plugin) {
  Simulation variant(plugin);
  static_cast<Design&>(variant) = simulation;
  variant.parameters = simulation.parameters;
  variant.kept_paths = 0;
  if (!simulation.time_sensitivities) {
    variant.observe_nothing();
  }
  variant.tallies.clear();
  variant.table_sensitivities.clear();
  variant.adjoint = false;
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
        bumped(parameters.values[target.offsets[0]], target, simulation.bump);
    for (const std::size_t offset : target.offsets) {
      parameters.values[offset] = up ? higher : lower;
    }
    return parameters;
  });
  return variant;
}

void add_difference(Simulation& simulation, const std::string& name, bool is_second) {
  const char* option = is_second ? "--second-order" : "--sensitivity";
  const Target target = find_target(simulation, name, option);
  const double bump = target.amount.value_or(simulation.bump);
  const Varier by_scenario(simulation.plugin, simulation.parameters.lengths, simulation.scenarios);
  Parameters parameters = simulation.parameters;
  for (std::size_t scenario = 0; scenario < simulation.scenarios.rows; ++scenario) {
    by_scenario.apply(scenario, parameters);
    const double value = parameters.values[target.offsets[0]];
    const auto [lower, higher] = bumped(value, target, simulation.bump);
    if (lower == higher) {
      refuse("{}: {} cannot move from {} by --bump {}", option, name, value, bump);
    }
    if (is_second && (lower == value || higher == value)) {
      refuse(
          "--second-order: {} is {}, so near the edge of its range that it cannot move both ways "
          "by --bump {}",
          name, value, bump);
    }
    simulation.difference_spans.push_back(higher - lower);
    if (lower == value || higher == value) {
      simulation.notes.warn(
          "one_sided_difference",
          name +
              " lies at the edge of its range, so its difference is one-sided, and less accurate",
          {name});
    }
    if (value == 0 && !target.amount) {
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
    refuse("{}: with {} moved by --bump {}, {}", option, name, bump, error.what());
  }
}

// An array stands for each of its elements.
std::vector<std::string> single_numbers(const Simulation& simulation,
                                        const std::vector<std::string>& all,
                                        const std::string& option) {
  const Plugin& plugin = simulation.plugin;
  std::vector<std::string> names;
  for (const std::string& given : all) {
    const Target target = find_target(simulation, given, option);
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
    refuse("{} names {}, and a run takes {}", option, counted(names.size(), "number"),
           most_sensitivities);
  }
  return names;
}

// Moves the names of tables from the sensitivities to the table sensitivities.
void separate_tables(Simulation& simulation) {
  std::vector<std::string>& chosen = simulation.table_sensitivities;
  const auto is_named = [](const NamedTable& table, const std::string& given) {
    return table.name == given || field_name_of(table.name) == given;
  };
  for (const NamedTable& table : simulation.tables) {
    const auto names_it = [&](const std::string& given) { return is_named(table, given); };
    if (std::ranges::any_of(simulation.second_order, names_it)) {
      refuse("--second-order takes parameters, and {} is a table", table.name);
    }
    if (std::ranges::any_of(simulation.sensitivities, names_it)) {
      chosen.push_back(table.name);
    }
  }
  std::erase_if(simulation.sensitivities, [&](const std::string& given) {
    return std::ranges::any_of(simulation.tables,
                               [&](const NamedTable& table) { return is_named(table, given); });
  });
}

void check_absolute_bumps(const Simulation& simulation) {
  const std::vector<std::string> moved = simulation.moved_parameters();
  for (const std::string& text : simulation.absolute_bumps) {
    const std::string given = read_absolute_bump(text).first;
    if (std::ranges::none_of(moved, [&](const std::string& name) {
          return name == given || field_name_of(name) == given;
        })) {
      refuse("--bump: no difference moves {}; {}", quote(given), suggest(given, moved));
    }
  }
}

// The same paths at half the step, still without their constants.
Simulation halved(const Simulation& simulation) {
  Simulation fine = variant_of(simulation, simulation.plugin);
  fine.observe_nothing();
  fine.steps *= 2;
  fine.dt /= 2;
  fine.calendar = simulation.calendar.halved();
  return fine;
}

Simulation half_step_variant(const Simulation& simulation, Notices& notices) {
  Simulation fine = halved(simulation);
  fine.level = 1;
  prepare_all_constants(fine, notices);
  return fine;
}

// Level l + 1 has the steps of level l, and the paths at half of them as its variant.
void add_levels(Simulation& simulation) {
  constexpr std::size_t least_levels = 3;
  Simulation coarse = variant_of(simulation, simulation.plugin);
  coarse.constants = simulation.constants;
  coarse.step_level = 0;
  simulation.levels = {coarse};
  coarse.check_step = true;
  // A model may refuse or warn of steps that the run never comes to.
  Notices unheard;
  while (simulation.levels.size() < most_step_levels && coarse.steps <= coarse.most_steps()) {
    const bool is_needed = simulation.levels.size() < least_levels;
    try {
      coarse.further_variants = {
          half_step_variant(coarse, is_needed ? simulation.notices : unheard)};
    } catch (const InputError&) {
      if (is_needed) {
        throw;
      }
      break;
    }
    coarse.step_level = simulation.levels.size();
    simulation.levels.push_back(coarse);
    coarse = simulation.levels.back().further_variants[0];
    coarse.level = 0;
  }
  if (simulation.levels.size() < least_levels) {
    refuse("--steps is {}, which leaves --total-error no room to halve them twice",
           simulation.steps);
  }
  simulation.possible_step_levels = simulation.levels.size();
}

}  // namespace

void resolve_sensitivities(Simulation& simulation) {
  separate_tables(simulation);
  simulation.sensitivities = single_numbers(simulation, simulation.sensitivities, "--sensitivity");
  simulation.second_order = single_numbers(simulation, simulation.second_order, "--second-order");
  // Derivative code exists only for models whose paths cannot jump, and has one kernel.
  simulation.differences |= !simulation.sensitivities.empty() &&
                            (!simulation.plugin.derivatives() || simulation.path_parameters ||
                             simulation.generator == Generator::curand);
  check_absolute_bumps(simulation);
}

Constants derivatives_of_constants(Simulation& simulation, const std::string& name) {
  return derivative_variant(simulation, find_target(simulation, name)).constants;
}

std::array<Parameters, 2> span_of_sensitivities(const Simulation& simulation, std::size_t scenario,
                                                double share) {
  const Parameters middle = parameters_of(simulation, scenario);
  std::array ends{middle, middle};
  for (std::size_t i = 0; i < simulation.sensitivities.size(); ++i) {
    Target target = find_target(simulation, simulation.sensitivities[i]);
    target.amount.reset();
    const double rate = 1 - 0.1 * static_cast<double>(i % 7);
    const auto [lower, higher] = bumped(middle.values[target.offsets[0]], target, rate * share);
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
  const auto [lower, higher] = bumped(middle.values[target.offsets[0]], target, simulation.bump);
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
    if (simulation.differences) {
      add_difference(simulation, name, false);
    } else if (!simulation.adjoint) {
      simulation.further_variants.push_back(
          derivative_variant(simulation, find_target(simulation, name)));
    }
  }
  for (const std::string& name : simulation.second_order) {
    add_difference(simulation, name, true);
  }
  if (simulation.halvings() > 0) {
    simulation.further_variants.push_back(half_step_variant(simulation, simulation.notices));
  }
  if (simulation.is_multilevel()) {
    add_levels(simulation);
  }
}

}  // namespace manypaths
