#include "methods/derivatives/table_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "methods/derivatives/bumps.hpp"
#include "methods/derivatives/node_differences.hpp"
#include "methods/derivatives/nudges.hpp"
#include "methods/derivatives/steered_path.hpp"
#include "plan/inputs.hpp"
#include "run/pilot.hpp"
#include "stats/statistic.hpp"

namespace manypaths {
namespace {

// A forward difference moves a node by about this share.
constexpr double tiny_share = 1e-7;

Plan with_fresh_constants(Plan plan) {
  Notices unheard;
  plan.model.constants = prepare_all_constants(plan, plan.model.plugin, plan.grid, unheard);
  return plan;
}

Plan with_moved_tables(Plan plan, const std::vector<std::size_t>& tables, double share) {
  for (const std::size_t table : tables) {
    plan.inputs.tables[table].table = plan.inputs.tables[table].table.moved(share);
  }
  return with_fresh_constants(std::move(plan));
}

Plan with_shifted_table(Plan plan, std::size_t table, double amount) {
  InputTable& own = plan.inputs.tables[table].table;
  own = own.shifted({0, own.size()}, amount);
  return with_fresh_constants(std::move(plan));
}

// A few paths of one scenario.
PathSample sample_of(const Trial& trial, const Plan& moved, std::size_t scenario = 0) {
  Plan small = pilot_of(moved, scenario, 1, MP_TILE_LANES);
  small.grid.steps = std::min(small.grid.steps, max_trial_steps);
  PathSample sample;
  trial.share(1, [&](std::size_t /*item*/) { sample = trial.sample(small); });
  return sample;
}

// A model that solves for something to a tolerance, as a bootstrap by bisection does, answers a
// tiny move with noise. Most paths' differences then disagree with those over a larger move. At a
// kink, as in the larger of two rates of a flat curve, those over a move down disagree. So do those
// of a sharply bent output, unless the larger move's bend is taken out by Richardson's rule.
bool disagrees_with_wider_move(const Trial& trial, double tiny, bool allows_bend = false) {
  constexpr double wide = 64 * tiny_share;
  const auto moved_by = [&](double share) {
    return sample_of(trial, with_moved_tables(trial.plan(), wanted_tables(trial.plan()), share));
  };
  const PathSample unmoved = moved_by(0);
  const PathSample widely_moved = moved_by(wide);
  const PathSample halfway = allows_bend ? moved_by(wide / 2) : PathSample{};
  const PathSample moved = moved_by(tiny);
  for (std::size_t column = 0; column < trial.plan().outputs.columns.size(); ++column) {
    int balance = 0;
    for (std::size_t path = 0; path < unmoved.paths.size(); ++path) {
      const double value = unmoved.paths[path].values[column];
      double far = widely_moved.paths.at(path).values[column] - value;
      if (allows_bend) {
        const double bend = far - 2 * (halfway.paths.at(path).values[column] - value);
        far -= 2 * bend * (1 - tiny / wide);
      }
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
}

// Whether the trial paths show that each output is linear in a shift of the table by this amount.
// An output that is 0 on all of them shows nothing, and neither does a shift that moves none.
bool is_linear_over(const Trial& trial, std::size_t table, double amount) {
  constexpr std::size_t max_scenarios_tried = 32;
  const Plan& plan = trial.plan();
  const Plan halfway = with_shifted_table(plan, table, amount / 2);
  const Plan shifted = with_shifted_table(plan, table, amount);
  std::vector<bool> is_seen(plan.outputs.columns.size());
  bool has_moved = false;
  for (const std::size_t scenario : spread_evenly(plan.scenarios(), max_scenarios_tried)) {
    const PathSample start = sample_of(trial, plan, scenario);
    const PathSample middle = sample_of(trial, halfway, scenario);
    const PathSample end = sample_of(trial, shifted, scenario);
    for (std::size_t path = 0; path < start.paths.size(); ++path) {
      for (std::size_t column = 0; column < is_seen.size(); ++column) {
        const double value = start.paths[path].values[column];
        const double change = end.paths.at(path).values[column] - value;
        const double bend = change - 2 * (middle.paths.at(path).values[column] - value);
        if (std::abs(bend) >
            1e-4 * std::abs(change) + 4 * rounding_of_run(plan) * std::abs(value)) {
          return false;
        }
        is_seen[column] = is_seen[column] || value != 0;
        has_moved |= change != 0;
      }
    }
  }
  return has_moved && std::ranges::count(is_seen, false) == 0;
}

// A nudge of a millionth turns a branch on hardly any path, unless the model has searched for the
// point where it turns. At a kink, only the nudge to one side turns it.
bool turns_branches_both_ways(const Trial& trial) {
  constexpr int lines = 16;
  const Plan& plan = trial.plan();
  const NudgedTables tables(trial);
  const Preparer prepare(plan.model.plugin, plan.grid, plan.inputs.tables);
  bool turns = false;
  trial.share(1, [&](std::size_t /*item*/) {
    NudgedInputs inputs(plan, tables, prepare, 0);
    SteeredPath path(plan);
    const std::size_t first_table = derivatives_of(plan).sensitivities.size();
    for (std::size_t input = first_table; input < inputs.count() && !turns; ++input) {
      int turned = 0;
      for (int number = 0; number < lines; ++number) {
        const NoiseLine line(number, plan.grid.steps, plan.model.plugin.table().normals_per_step);
        const Outcome unmoved =
            path.follow(inputs.unmoved_tables(), inputs.unmoved_constants(), line, 0);
        const auto differs = [&](std::size_t side) {
          return !std::ranges::equal(
              path.follow(inputs.tables(input, side), inputs.constants(input, side), line, 0)
                  .branches.hash,
              unmoved.branches.hash);
        };
        turned += differs(0) && differs(1) ? 1 : 0;
      }
      turns = 4 * turned >= lines;
    }
  });
  return turns;
}

}  // namespace

bool prepare_reads(const Plan& plan, std::size_t table) {
  return plan.model.plugin.calendar().takes_run != 0 &&
         *plan.model.constants != *with_moved_tables(plan, {table}, 1e-6).model.constants;
}

bool solves_by_search(const Trial& trial) {
  return turns_branches_both_ways(trial) ||
         disagrees_with_wider_move(trial, tiny_share, /*allows_bend=*/true);
}

bool misreads_tiny_moves(const Trial& trial) {
  if (disagrees_with_wider_move(trial, tiny_share)) {
    return true;
  }
  try {
    return disagrees_with_wider_move(trial, -tiny_share);
  } catch (const InputError&) {
    return false;  // a node is at the edge of what the model allows, so only a move up will do
  }
}

void raise_lost_moves(const Resources& resources, Plan& plan) {
  const double amount = 1e5 * rounding_of_run(plan);
  for (const std::size_t table : wanted_tables(plan)) {
    const std::string& name = plan.inputs.tables[table].name;
    if (has_tiny_move(plan, table) && !absolute_bump(plan, name) &&
        is_linear_over(Trial(plan, resources), table, amount)) {
      derivatives_of(plan).absolute_bumps.push_back(fmt::format("{}={:.3g}", name, amount));
      plan.notes.note("bump_chosen",
                      fmt::format("the difference moves {} by {:.3g}, since a share of such small "
                                  "nodes would be lost in rounding",
                                  name, amount),
                      {name});
    }
  }
}

}  // namespace manypaths
