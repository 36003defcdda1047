#include "methods/derivatives/schemes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "device/packing.hpp"
#include "methods/derivatives/adjoint.hpp"
#include "methods/derivatives/bumps.hpp"
#include "methods/derivatives/node_differences.hpp"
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

// Returns the plan with these tables moved by a share, and with the constants that they then give.
Plan with_moved_tables(Plan plan, const std::vector<std::size_t>& tables, double share) {
  for (const std::size_t table : tables) {
    plan.inputs.tables[table].table = plan.inputs.tables[table].table.moved(share);
  }
  Notices unheard;
  plan.model.constants = prepare_all_constants(plan, plan.model.plugin, plan.grid, unheard);
  return plan;
}

// Whether moving the table changes any scenario's constants.
bool prepare_reads(const Plan& plan, std::size_t slot) {
  return plan.model.plugin.calendar().takes_run != 0 &&
         *plan.model.constants != *with_moved_tables(plan, {slot}, 1e-6).model.constants;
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

// A few paths of the first scenario, with the wanted tables moved by this share.
PathSample sample_with_moved_tables(const Trial& trial, double share) {
  const Plan moved = with_moved_tables(trial.plan(), wanted_tables(trial.plan()), share);
  Plan small = pilot_of(moved, 0, 1, MP_TILE_LANES);
  small.grid.steps = std::min(small.grid.steps, max_trial_steps);
  PathSample sample;
  trial.share(1, [&](std::size_t /*item*/) { sample = trial.sample(small); });
  return sample;
}

// A model that solves for something to a tolerance, as a bootstrap by bisection does, answers a
// tiny move with noise. Most paths' differences then disagree with those over a larger move. At a
// kink, as in the larger of two rates of a flat curve, those over a move down disagree.
bool misreads_tiny_moves(const Trial& trial) {
  constexpr double wide = 64e-7;
  const PathSample unmoved = sample_with_moved_tables(trial, 0);
  const PathSample widely_moved = sample_with_moved_tables(trial, wide);
  const auto disagrees = [&](double tiny) {
    const PathSample moved = sample_with_moved_tables(trial, tiny);
    for (std::size_t column = 0; column < trial.plan().outputs.columns.size(); ++column) {
      int balance = 0;
      for (std::size_t path = 0; path < unmoved.paths.size(); ++path) {
        const double value = unmoved.paths[path].values[column];
        const double far = widely_moved.paths.at(path).values[column] - value;
        const double near = wide / tiny * (moved.paths.at(path).values[column] - value);
        if (far != 0 || near != 0) {
          balance += std::abs(near - far) > 2e-4 * std::abs(far) + 1e-12 * std::abs(value) ? 1 : -1;
        }
      }
      if (balance > 0) {
        return true;
      }
    }
    return false;
  };
  if (disagrees(1e-7)) {
    return true;
  }
  try {
    return disagrees(-1e-7);
  } catch (const InputError&) {
    return false;  // a node is at the edge of what the model allows, so only a move up will do
  }
}

// The largest share by which any trial path's output changes, if the tables move by this share.
double response_to(const Trial& trial, double share) {
  const PathSample unmoved = sample_with_moved_tables(trial, 0);
  const PathSample moved = sample_with_moved_tables(trial, share);
  double response = 0;
  for (std::size_t column = 0; column < trial.plan().outputs.columns.size(); ++column) {
    double change = 0;
    double size = 0;
    for (std::size_t path = 0; path < unmoved.paths.size(); ++path) {
      const double value = unmoved.paths[path].values[column];
      change = std::fmax(change, std::abs(moved.paths.at(path).values[column] - value));
      size = std::fmax(size, std::abs(value));
    }
    response = std::fmax(response, change / size);
  }
  return response;
}

// A spread of 1e-9 needs a move that is far above its own size. A concentration of 1e-9 does not,
// and its outputs show that. So a move is raised clear of rounding, but only until they move by
// 1e-7.
void raise_lost_moves(const Resources& resources, Plan& plan) {
  constexpr double share = 0.01;
  for (const std::size_t table : wanted_tables(plan)) {
    const NamedTable& named = plan.inputs.tables[table];
    if (!has_tiny_move(plan, table) || absolute_bump(plan, named.name)) {
      continue;
    }
    const double tried = share * std::max(-named.table.least, named.table.most);
    const double amount = std::fmin(1e5 * rounding_of_run(plan),
                                    tried * 1e-7 / response_to(Trial(plan, resources), share));
    if (amount > 2 * least_node_move(plan, table)) {
      derivatives_of(plan).absolute_bumps.push_back(fmt::format("{}={:.3g}", named.name, amount));
      plan.notes.note("bump_chosen",
                      fmt::format("the difference moves {} by {:.3g}, since a share of such small "
                                  "nodes would be lost in rounding",
                                  named.name, amount),
                      {named.name});
    }
  }
}

// Only a model with derivative code is known to be free of jumps, or can be searched for them.
bool needs_wide_moves(const Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  return derivatives_of(plan).differences || !plugin.derivatives() || plugin.is_single() ||
         plugin.offers(MP_CALL_EXERCISE) || plan.inputs.path_parameters;
}

void choose_node_scheme(const Resources& resources, bool avoids_pass, Plan& plan) {
  Derivatives& derivatives = derivatives_of(plan);
  const std::string obstacle = what_bars_tables(plan);
  const bool are_too_many = wanted_nodes(plan) > max_differenced_nodes;
  if (!obstacle.empty() && (derivatives.adjoint || are_too_many)) {
    refuse("--sensitivity {} needs an adjoint pass{}, and there is none where {}",
           derivatives.table_sensitivities[0],
           derivatives.adjoint
               ? ""
               : fmt::format(" for over {} nodes", with_commas(max_differenced_nodes)),
           obstacle);
  }
  if (obstacle.empty() && !avoids_pass &&
      (derivatives.adjoint || are_too_many || pass_is_cheaper_for_nodes(resources, plan))) {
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
