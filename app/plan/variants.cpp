#include "plan/variants.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "plan/inputs.hpp"
#include "plan/targets.hpp"

namespace manypaths {
namespace {

Simulation variant_of(const Simulation& simulation, const Plugin& plugin) {
  Simulation variant(plugin);
  static_cast<Design&>(variant) = simulation;
  variant.parameters = simulation.parameters;
  variant.declared_state = simulation.declared_state;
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
  std::vector<double> rates(simulation.parameters.values.size());
  for (const std::size_t offset : target.offsets) {
    rates[offset] = 1;
  }
  prepare_all_constants(variant, simulation.notices, [&](const Parameters& parameters) {
    return with_rates(parameters, rates);
  });
  return variant;
}

// Adds the parameter moved up and then down, by its whole bump or by half of it.
void add_bumped_pair(Simulation& simulation, const std::string& name, const char* option,
                     bool is_half) {
  const Target target = find_target(simulation, name, option);
  try {
    for (const std::size_t side : {1, 0}) {
      Simulation variant = variant_of(simulation, simulation.plugin);
      prepare_all_constants(variant, simulation.notices, [&](const Parameters& middle) {
        const Parameters end = ends_of_difference(middle, target, simulation.bump)[side];
        return is_half ? interpolate(middle, end, 0.5) : end;
      });
      simulation.further_variants.push_back(std::move(variant));
    }
  } catch (const InputError& error) {
    refuse("{}: with {} moved by --bump {}, {}", option, name,
           target.amount.value_or(simulation.bump), error.what());
  }
}

void add_spans(Simulation& simulation, const std::string& name, const char* option,
               bool is_second) {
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
    if (simulation.plugin.is_single() && higher - lower < 0.99e-3 * std::abs(value)) {
      refuse(
          "--bump moves {} by {}, and float32 would lose that in its rounding; take at least 0.1% "
          "of the value",
          name, bump);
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
  simulation.level_simulations = {coarse};
  coarse.check_step = true;
  // A model may refuse or warn of steps that the run never comes to.
  Notices unheard;
  while (simulation.level_simulations.size() < most_step_levels &&
         coarse.steps <= coarse.most_steps()) {
    const bool is_needed = simulation.level_simulations.size() < least_levels;
    try {
      coarse.further_variants = {
          half_step_variant(coarse, is_needed ? simulation.notices : unheard)};
    } catch (const InputError&) {
      if (is_needed) {
        throw;
      }
      break;
    }
    coarse.step_level = simulation.level_simulations.size();
    simulation.level_simulations.push_back(coarse);
    coarse = simulation.level_simulations.back().further_variants[0];
    coarse.level = 0;
  }
  if (simulation.level_simulations.size() < least_levels) {
    refuse("--steps is {}, which leaves --total-error no room to halve them twice",
           simulation.steps);
  }
  simulation.possible_step_levels = simulation.level_simulations.size();
}

}  // namespace

Constants derivatives_of_constants(Simulation& simulation, const std::string& name) {
  return derivative_variant(simulation, find_target(simulation, name)).constants;
}

void add_variants(Simulation& simulation) {
  simulation.further_variants.clear();
  simulation.difference_spans.clear();
  for (const std::string& name : simulation.sensitivities) {
    if (!simulation.differences && !simulation.adjoint) {
      simulation.further_variants.push_back(
          derivative_variant(simulation, find_target(simulation, name)));
    }
  }
  const std::vector<std::string> moved = simulation.moved_parameters();
  for (std::size_t i = 0; i < moved.size() * (simulation.bias_sums ? 2 : 1); ++i) {
    const std::string& name = moved[i % moved.size()];
    const bool is_second = moved.size() - i % moved.size() <= simulation.second_order.size();
    const char* option = is_second ? "--second-order" : "--sensitivity";
    if (i < moved.size()) {
      add_spans(simulation, name, option, is_second);
    }
    add_bumped_pair(simulation, name, option, i >= moved.size());
  }
  if (simulation.halvings() > 0) {
    simulation.further_variants.push_back(half_step_variant(simulation, simulation.notices));
  }
  if (simulation.is_multilevel()) {
    add_levels(simulation);
  }
}

}  // namespace manypaths
