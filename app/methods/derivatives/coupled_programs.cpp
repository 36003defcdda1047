#include "methods/derivatives/coupled_programs.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "methods/derivatives/node_differences.hpp"
#include "methods/derivatives/targets.hpp"
#include "plan/inputs.hpp"

namespace manypaths {
namespace {

// The plan's paths on this code, with `change` applied to their parameters.
PathProgram changed_program(Plan& plan, const Plugin& plugin,
                            const std::function<Parameters(const Parameters&)>& change) {
  PathProgram program = coupled_program(plan);
  program.plugin = plugin;
  program.grid = derivatives_of(plan).time_sensitivities ? plan.grid : plan.grid.unobserved();
  program.constants = prepare_all_constants(plan, plugin, plan.grid, plan.model.notices, change);
  return program;
}

PathProgram derivative_program(Plan& plan, const Target& target) {
  const std::optional<Plugin> plugin = plan.model.plugin.derivatives();
  if (!plugin) {
    refuse(
        "the run has pathwise derivatives, and this build of {} no code for them; give its source, "
        "or build it with --derivatives",
        plan.model.plugin.name());
  }
  std::vector<double> rates(plan.model.parameters.values.size());
  for (const std::size_t offset : target.offsets) {
    rates[offset] = 1;
  }
  return changed_program(
      plan, *plugin, [&](const Parameters& parameters) { return with_rates(parameters, rates); });
}

// Adds the parameter moved up and then down, by its whole bump or by half of it.
void add_bumped_pair(Plan& plan, const std::string& name, const char* option, bool is_half) {
  const Target target = find_target(plan, name, option);
  try {
    for (const std::size_t side : {1, 0}) {
      plan.coupled.push_back(
          changed_program(plan, plan.model.plugin, [&](const Parameters& middle) {
            const Parameters end =
                ends_of_difference(middle, target, derivatives_of(plan).bump)[side];
            return is_half ? interpolate(middle, end, 0.5) : end;
          }));
    }
  } catch (const InputError& error) {
    refuse("{}: with {} moved by --bump {}, {}", option, name,
           target.amount.value_or(derivatives_of(plan).bump), error.what());
  }
}

void add_spans(Plan& plan, const std::string& name, const char* option, bool is_second) {
  const Target target = find_target(plan, name, option);
  const double bump = target.amount.value_or(derivatives_of(plan).bump);
  const Varier by_scenario(plan.model.plugin, plan.model.parameters.lengths, plan.inputs.scenarios);
  Parameters parameters = plan.model.parameters;
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    by_scenario.apply(scenario, parameters);
    const double value = parameters.values[target.offsets[0]];
    const auto [lower, higher] = bumped(value, target, derivatives_of(plan).bump);
    if (lower == higher) {
      refuse("{}: {} cannot move from {} by --bump {}", option, name, value, bump);
    }
    if (is_second && (lower == value || higher == value)) {
      refuse(
          "--second-order: {} is {}, so near the edge of its range that it cannot move both ways "
          "by --bump {}",
          name, value, bump);
    }
    if (plan.model.plugin.is_single() && higher - lower < 0.99e-3 * std::abs(value)) {
      refuse(
          "--bump moves {} by {}, and float32 would lose that in its rounding; take at least 0.1% "
          "of the value",
          name, bump);
    }
    derivatives_of(plan).difference_spans.push_back(higher - lower);
    if (lower == value || higher == value) {
      plan.notes.warn(
          "one_sided_difference",
          name +
              " lies at the edge of its range, so its difference is one-sided, and less accurate",
          {name});
    }
    if (value == 0 && !target.amount) {
      plan.notes.note(codes::absolute_bump,
                      fmt::format("where {} is 0, its difference moves it by {} itself", name,
                                  derivatives_of(plan).bump),
                      {name});
    }
  }
}

}  // namespace

Constants derivatives_of_constants(Plan& plan, const std::string& name) {
  return *derivative_program(plan, find_target(plan, name)).constants;
}

void Derivatives::add_programs(Plan& plan) {
  difference_spans.clear();
  for (const std::string& name : sensitivities) {
    if (!differences && !adjoint) {
      plan.coupled.push_back(derivative_program(plan, find_target(plan, name)));
    }
  }
  const std::vector<std::string> moved = moved_parameters();
  for (std::size_t i = 0; i < moved.size() * (bias_sums ? 2 : 1); ++i) {
    const std::string& name = moved[i % moved.size()];
    const bool is_second = moved.size() - i % moved.size() <= second_order.size();
    const char* option = is_second ? "--second-order" : "--sensitivity";
    if (i < moved.size()) {
      add_spans(plan, name, option, is_second);
    }
    add_bumped_pair(plan, name, option, i >= moved.size());
  }
  if (node_scheme() != NodeScheme::adjoint) {
    add_node_programs(plan);
  }
}

}  // namespace manypaths
