#include "methods/derivatives/schemes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/packing.hpp"
#include "methods/derivatives/adjoint.hpp"
#include "methods/derivatives/node_differences.hpp"
#include "methods/derivatives/table_trials.hpp"
#include "plan/inputs.hpp"
#include "plan/probing.hpp"
#include "run/pilot.hpp"
#include "run/trial.hpp"
#include "stats/series_layout.hpp"

namespace manypaths {
namespace {

// A unit of work is one step of one number of a state. A core does about this many while the
// adjoint pass is compiled. The schemes differ by rounding, so no machine's own speed enters the
// choice.
constexpr double work_of_compiling = 2e10;

double path_steps(const Plan& plan) {
  return static_cast<double>(plan.sampling.paths * plan.grid.steps) *
         static_cast<double>(plan.scenarios());
}

double groups_of_outputs(const Plan& plan) {
  return static_cast<double>(
      divide_up(plan.outputs.columns.size(),
                outputs_at_once(plan, derivatives_of(plan).sensitivities.size())));
}

// A pathwise derivative costs about 1.5 plain runs. The adjoint pass costs about 4, and 2 more for
// each group of outputs.
double runs_saved_by_pass(const Plan& plan) {
  return 1.5 * static_cast<double>(derivatives_of(plan).sensitivities.size()) -
         (4 + 2 * groups_of_outputs(plan));
}

bool pass_is_cheaper_for_parameters(const Plan& plan) {
  return derivatives_of(plan).sensitivities.size() >= 8 &&
         runs_saved_by_pass(plan) * path_steps(plan) * static_cast<double>(plan.state_rows()) >
             work_of_compiling;
}

// Counts the look-ups in the wanted tables, over the first steps of one path.
double lookups_per_step(const Trial& trial) {
  const Plan& plan = trial.plan();
  Plan small = pilot_of(plan, 0, 1, 1);
  small.grid.steps = std::min(small.grid.steps, max_trial_steps);
  double lookups = 0;
  trial.share(1, [&](std::size_t /*item*/) {
    const InstrumentedModel probe(plan.model.plugin);
    small.model.plugin = probe.plugin();
    trial.run(small, [](const BatchResult& /*batch*/) {});
    for (const std::size_t table : wanted_tables(plan)) {
      lookups += static_cast<double>(probe.record().lookups[table].all);
    }
  });
  return lookups / static_cast<double>(small.grid.steps);
}

// A forward difference takes one plain run for each node. A look-up is about 8 units of work, and
// adds half a run to each of the pass's groups. A table of many nodes is worth compiling for even
// in a short run, since the pass is then cached.
bool pass_is_cheaper_for_nodes(const Resources& resources, const Plan& plan) {
  constexpr double few_nodes = 32;
  const auto nodes = static_cast<double>(wanted_nodes(plan));
  const Trial trial(plan, resources);
  const double lookups =
      trial.recall("look-ups in " + join(derivatives_of(plan).table_sensitivities),
                   [&] { return lookups_per_step(trial); });
  const double saved_runs =
      nodes + runs_saved_by_pass(plan) - lookups * groups_of_outputs(plan) / 2;
  const double work = path_steps(plan) * (static_cast<double>(plan.state_rows()) + 8 * lookups);
  return saved_runs * work > (nodes > few_nodes ? 0 : work_of_compiling);
}

// Why the adjoint pass cannot give the derivatives by the wanted tables; empty if it can.
std::string what_bars_tables(const Plan& plan) {
  if (std::string obstacle = what_bars_adjoint(plan); !obstacle.empty()) {
    return obstacle;
  }
  const Plugin& plugin = plan.model.plugin;
  const std::vector<NamedTable>& tables = plan.inputs.tables;
  for (const std::size_t slot : wanted_tables(plan)) {
    if (slot >= 64 ||
        wanted_nodes(plan) * plan.outputs.columns.size() * plan.scenarios() > max_score_cells) {
      return fmt::format(
          "a table is beyond the model's first 64, or there are more than {} derivatives over all "
          "nodes, outputs and scenarios; use --outputs",
          with_commas(max_score_cells));
    }
    // The pass reads all curves or surfaces of a wanted one's array through their index.
    for (std::size_t other = 0; other < tables.size(); ++other) {
      if (field_name_of(tables[other].name) == field_name_of(tables[slot].name) &&
          !plugin.is_field(other) && goes_as_grid(plugin, other, tables[other].table)) {
        return fmt::format(
            "{} has over {} values, too many for an array of tables; declare it as a table of its "
            "own",
            tables[other].name, with_commas(max_indexed_values));
      }
    }
    if (prepare_reads(plan, slot)) {
      return fmt::format("the model reads {} in prepare", tables[slot].name);
    }
  }
  return "";
}

// Only a model with derivative code is known to be free of jumps, or can be searched for them.
bool needs_wide_moves(const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  return derivatives_of(plan).differences || !plugin.derivatives() || plugin.is_single() ||
         plugin.offers(MP_CALL_EXERCISE) || plan.inputs.path_parameters;
}

void choose_node_scheme(const Resources& resources, bool avoids_pass, Plan& plan) {
  Derivatives& derivatives = derivatives_of(plan);
  std::string obstacle = what_bars_tables(plan);
  const bool are_too_many = wanted_nodes(plan) > max_differenced_nodes;
  const bool wants_pass =
      obstacle.empty() && !avoids_pass &&
      (derivatives.adjoint || are_too_many || pass_is_cheaper_for_nodes(resources, plan));
  if (const Trial trial(plan, resources);
      wants_pass && trial.recall("searches by " + join(derivatives.table_sensitivities),
                                 [&] { return solves_by_search(trial); })) {
    obstacle = "the model branches at the least move of a node, as a bisection does";
  }
  if (!obstacle.empty() && (derivatives.adjoint || are_too_many)) {
    refuse("--sensitivity {} needs an adjoint pass{}, and there is none where {}",
           derivatives.table_sensitivities[0],
           derivatives.adjoint
               ? ""
               : fmt::format(" for over {} nodes", with_commas(max_differenced_nodes)),
           obstacle);
  }
  if (wants_pass && obstacle.empty()) {
    add_node_sums(resources, plan);
    return;
  }
  derivatives.set_node_scheme(needs_wide_moves(plan) || misreads_tiny_moves(Trial(plan, resources))
                                  ? NodeScheme::central
                                  : NodeScheme::forward);
  raise_lost_moves(resources, plan);
  if (SeriesLayout(plan).size() > max_series) {
    refuse(
        "--sensitivity {}: the run would need more than {} sums, over all nodes, outputs and "
        "scenarios; use --outputs",
        derivatives.table_sensitivities[0], with_commas(max_series));
  }
}

}  // namespace

void choose_schemes(const Resources& resources, bool avoids_pass, Plan& plan) {
  Derivatives& derivatives = derivatives_of(plan);
  if (!derivatives.table_sensitivities.empty()) {
    choose_node_scheme(resources, avoids_pass, plan);
  }
  const std::string obstacle = what_bars_adjoint(plan);
  if (!obstacle.empty() && derivatives.adjoint) {
    refuse("--adjoint needs an adjoint pass, and there is none where {}", obstacle);
  }
  if (derivatives.pathwise && derivatives.differences) {
    refuse("--pathwise cannot be had where {}", obstacle);
  }
  // The pass gives the final derivatives alone.
  const bool is_observed = plan.grid.times() > 0;
  derivatives.adjoint =
      !derivatives.sensitivities.empty() &&
      (derivatives.adjoint ||
       (obstacle.empty() && !derivatives.pathwise && !avoids_pass && !is_observed &&
        (derivatives.has_adjoint_tables() || pass_is_cheaper_for_parameters(plan))));
  if (is_observed && (derivatives.adjoint || !derivatives.table_sensitivities.empty())) {
    plan.notes.note("final_sensitivities",
                    "the adjoint pass and a table's nodes give derivatives at the last step alone");
  }
}

}  // namespace manypaths
