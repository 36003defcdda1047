#include "methods/derivatives/targets.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "methods/derivatives/bumps.hpp"

namespace manypaths {
namespace {

constexpr std::size_t max_sensitivities = 200;

const mp_parameter& rule_of(const Plugin& plugin, const std::string& name) {
  const auto field = std::ranges::find(plugin.parameters(), field_name_of(name), &Field::name);
  return plugin.table().parameters[field - plugin.parameters().begin()];
}

// An array stands for each of its elements.
std::vector<std::string> single_numbers(const Plan& plan, const std::vector<std::string>& all,
                                        const std::string& option) {
  const Plugin& plugin = plan.model.plugin;
  std::vector<std::string> names;
  for (const std::string& given : all) {
    const Target target = find_target(plan, given, option);
    const bool is_symmetric = (target.rule->rules & MP_RULE_CORRELATION) != 0;
    const Field& field = plugin.parameters()[target.rule - plugin.table().parameters];
    for (const Element& element : elements(field, plan.model.parameters.lengths)) {
      const std::size_t place = element.offset - field.offset;
      const bool is_new = !is_symmetric || place / field.extents[1] < place % field.extents[1];
      if ((given == element.name || (given == field.name && is_new)) &&
          std::ranges::count(names, element.name) == 0) {
        names.push_back(element.name);
      }
    }
  }
  if (names.size() > max_sensitivities) {
    refuse("{} names {}, and a run takes {}", option, counted(names.size(), "number"),
           max_sensitivities);
  }
  return names;
}

// Moves the names of tables from the sensitivities to the table sensitivities.
void separate_tables(Plan& plan) {
  std::vector<std::string>& chosen = derivatives_of(plan).table_sensitivities;
  const auto is_named = [](const NamedTable& table, const std::string& given) {
    return table.name == given || field_name_of(table.name) == given;
  };
  for (const NamedTable& table : plan.inputs.tables) {
    const auto names_it = [&](const std::string& given) { return is_named(table, given); };
    if (std::ranges::any_of(derivatives_of(plan).second_order, names_it)) {
      refuse("--second-order takes parameters, and {} is a table", table.name);
    }
    if (std::ranges::any_of(derivatives_of(plan).sensitivities, names_it)) {
      chosen.push_back(table.name);
    }
  }
  std::erase_if(derivatives_of(plan).sensitivities, [&](const std::string& given) {
    return std::ranges::any_of(plan.inputs.tables,
                               [&](const NamedTable& table) { return is_named(table, given); });
  });
}

void check_absolute_bumps(const Plan& plan) {
  std::vector<std::string> moved = derivatives_of(plan).moved_parameters();
  if (derivatives_of(plan).differences) {
    std::ranges::copy(derivatives_of(plan).table_sensitivities, std::back_inserter(moved));
  }
  for (const std::string& text : derivatives_of(plan).absolute_bumps) {
    const std::string given = read_absolute_bump(text).first;
    if (std::ranges::none_of(moved, [&](const std::string& name) {
          return name == given || field_name_of(name) == given;
        })) {
      refuse("--bump: no difference moves {}; {}", quote(given), suggest(given, moved));
    }
  }
}

}  // namespace

Target find_target(const Plan& plan, const std::string& name, const std::string& option) {
  const ParameterTable named{{name}, {}, 0, {}, option, {}};
  const Varier varier(plan.model.plugin, plan.model.parameters.lengths, named);
  const mp_parameter& rule = rule_of(plan.model.plugin, name);
  if ((rule.rules & MP_RULE_WHOLE) != 0) {
    refuse("{}: {} is a whole number, so it has no derivative; compare values with --sweep", option,
           name);
  }
  if (const auto& rows = plan.inputs.path_parameters;
      rows &&
      !varier.overlap(Varier(plan.model.plugin, plan.model.parameters.lengths, *rows)).empty()) {
    refuse("{}: {} varies in --path-params, so it has no one value to move", option, name);
  }
  return {&rule, varier.offsets(0), absolute_bump(plan, name)};
}

double bump_unit(double value) { return value == 0 ? 1 : std::abs(value); }

std::pair<double, double> bumped(double value, const Target& target, double share) {
  const double step = target.amount.value_or(share * bump_unit(value));
  return {obeys(value - step, *target.rule) ? value - step : value,
          obeys(value + step, *target.rule) ? value + step : value};
}

void resolve_sensitivities(const RunSpec& spec, Plan& plan) {
  separate_tables(plan);
  derivatives_of(plan).sensitivities =
      single_numbers(plan, derivatives_of(plan).sensitivities, "--sensitivity");
  derivatives_of(plan).second_order =
      single_numbers(plan, derivatives_of(plan).second_order, "--second-order");
  // Derivative code exists only for models whose paths cannot jump. With parameter rows or cuRAND's
  // normals, a seed has always given differences unless the run asks otherwise.
  const bool prefers_differences =
      (plan.inputs.path_parameters || plan.noise.generator == Generator::curand) &&
      !spec.given.contains("pathwise");
  derivatives_of(plan).differences |= !derivatives_of(plan).sensitivities.empty() &&
                                      (!plan.model.plugin.derivatives() || prefers_differences);
  check_absolute_bumps(plan);
}

std::array<Parameters, 2> ends_of_difference(const Parameters& middle, const Target& target,
                                             double share) {
  const auto [lower, higher] = bumped(middle.values[target.offsets[0]], target, share);
  std::array ends{middle, middle};
  for (const std::size_t offset : target.offsets) {
    ends[0].values[offset] = lower;
    ends[1].values[offset] = higher;
  }
  return ends;
}

std::array<Parameters, 2> moved_by_share(const Parameters& middle, Target target, double share) {
  target.amount.reset();
  return ends_of_difference(middle, target, share);
}

Parameters with_rates(const Parameters& parameters, const std::vector<double>& rates) {
  Parameters paired{parameters.lengths, std::vector<double>(2 * parameters.values.size())};
  for (std::size_t i = 0; i < parameters.values.size(); ++i) {
    paired.values[2 * i] = parameters.values[i];
    paired.values[2 * i + 1] = rates[i];
  }
  return paired;
}

}  // namespace manypaths
