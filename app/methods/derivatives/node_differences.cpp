#include "methods/derivatives/node_differences.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "methods/derivatives/bumps.hpp"
#include "methods/derivatives/sensitivities.hpp"
#include "plan/inputs.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

// One derivative: by a node, or by the shift, which comes after the nodes.
struct NodeDifference {
  std::size_t table;
  std::size_t node;
  double move;
  std::size_t up;  // the two programs
  std::size_t down;
};

bool is_central(const Plan& plan) {
  return derivatives_of(plan).node_scheme() == NodeScheme::central;
}

// Returns the scale of each node's move, and then that of the whole table's shift. A move of a
// small node could be lost in rounding, or reach no jump. So its scale is raised to a tenth of
// the largest node, but to no more than 20 times itself, unless that is below a thousandth.
std::vector<double> scales_of(const InputTable& table) {
  const double largest =
      table.least == 0 && table.most == 0 ? 1 : std::max(-table.least, table.most);
  std::vector<double> scales = table.in_order();
  for (double& scale : scales) {
    const double size = std::abs(scale);
    scale =
        size > 0 ? std::max({size, std::min(largest / 10, 20 * size), largest / 1000}) : largest;
  }
  scales.push_back(std::ranges::min(scales));
  return scales;
}

// A power of two is added without rounding.
double forward_move(const std::vector<double>& scales) {
  return std::ldexp(1.0, std::ilogb(scales.back()) - 23);
}

std::vector<NodeDifference> node_differences(const Plan& plan) {
  const Derivatives& derivatives = derivatives_of(plan);
  std::vector<NodeDifference> all;
  std::size_t next = derivatives.first_node_program();
  for (const std::size_t table : wanted_tables(plan)) {
    const std::vector<double> scales = scales_of(plan.inputs.tables[table].table);
    const std::optional<double> amount = absolute_bump(plan, plan.inputs.tables[table].name);
    const double tiny = amount.value_or(forward_move(scales));
    for (std::size_t node = 0; node < scales.size(); ++node) {
      if (is_central(plan)) {
        all.push_back(
            {table, node, amount.value_or(derivatives.bump * scales[node]), next, next + 1});
        next += 2;
      } else if (node + 1 < scales.size()) {
        all.push_back({table, node, tiny, next, node == 0 ? 0 : next - 1});
        ++next;
      } else {
        all.push_back({table, node, tiny, next - 1, 0});
      }
    }
  }
  return all;
}

std::size_t series_per_difference(const Plan& plan) { return is_central(plan) ? 2 : 1; }

// `bend` is half the gap between the two one-sided differences. A mean that bends like an
// exponential has a bias of 2/3 bend^2 / slope, and one with a kink at most the bend itself. In
// float32, the bend may be rounding within the model, so all of it counts.
double bias_from(const Estimate& bend, double slope, Precision precision) {
  const double size = std::abs(bend.mean);
  const double share = precision == Precision::float32 ? 1 : std::min(1.0, size / std::abs(slope));
  return size > 1.6 * margin_95(bend.std_error, bend.units) ? size * share : 0;
}

}  // namespace

double rounding_of_run(const Plan& plan) {
  return 0x1p-53 * static_cast<double>(std::max<std::uint64_t>(8, plan.grid.steps));
}

bool has_tiny_move(const Plan& plan, std::size_t table) {
  const NamedTable& named = plan.inputs.tables[table];
  const std::vector<double> scales = scales_of(named.table);
  const double move = absolute_bump(plan, named.name)
                          .value_or(is_central(plan) ? derivatives_of(plan).bump * scales.back()
                                                     : forward_move(scales));
  return move < 1e3 * rounding_of_run(plan);
}

void add_node_programs(Plan& plan) {
  Plan moved = plan;
  moved.coupled.clear();
  moved.grid = plan.grid.unobserved();
  for (const NodeDifference& own : node_differences(plan)) {
    const NamedTable& named = plan.inputs.tables[own.table];
    const auto add = [&](Range nodes, double move) {
      moved.inputs.tables = plan.inputs.tables;
      moved.inputs.tables[own.table].table = named.table.shifted(nodes, move);
      Notices unheard;
      try {
        moved.model.constants = prepare_all_constants(moved, plan.model.plugin, plan.grid, unheard);
      } catch (const InputError& error) {
        refuse("--sensitivity {}: with its nodes moved by {:.3g}, {}", named.name, move,
               error.what());
      }
      plan.coupled.push_back(coupled_program(moved));
    };
    const bool is_shift = own.node == named.table.size();
    if (is_central(plan)) {
      for (const double move : {own.move, -own.move}) {
        add(is_shift ? Range{0, own.node} : Range{own.node, 1}, move);
      }
    } else if (!is_shift) {
      add({0, own.node + 1}, own.move);
    }
  }
}

std::size_t node_series_count(const Plan& plan) {
  return (wanted_nodes(plan) + derivatives_of(plan).table_sensitivities.size()) *
         plan.outputs.columns.size() * series_per_difference(plan);
}

std::vector<Series> node_series(const BatchValues& batch, std::size_t scenario) {
  std::vector<Series> all;
  for (const NodeDifference& own : node_differences(batch.plan)) {
    for (std::size_t column = 0; column < batch.plan.outputs.columns.size(); ++column) {
      Series series{.a = batch.at(own.up, scenario, column),
                    .b = batch.at(own.down, scenario, column),
                    .scale = (is_central(batch.plan) ? 0.5 : 1) / own.move,
                    .kind = Series::Kind::difference};
      all.push_back(series);
      if (is_central(batch.plan)) {
        series.middle = batch.at(0, scenario, column);
        series.kind = Series::Kind::bend;
        all.push_back(series);
      }
    }
  }
  return all;
}

void finish_node_differences(const Statistic& statistic, const Estimates& estimates,
                             Results& results) {
  const Plan& plan = results.plan;
  const std::vector<NodeDifference> all = node_differences(plan);
  const double unit = plan.model.precision == Precision::float32 ? 0x1p-22 : rounding_of_run(plan);
  std::vector<bool> is_tiny(plan.inputs.tables.size());
  for (const std::size_t table : wanted_tables(plan)) {
    is_tiny[table] = has_tiny_move(plan, table);
  }
  for_each_output(results, [&](const Place& place) {
    const Summary output = estimates.summary(estimates.final_series(place[0], place[1]));
    const Moments& values = estimates.moments(estimates.final_series(place[0], place[1]));
    const auto series = [&](std::size_t difference, std::size_t which = 0) {
      return estimates.layout().index(
          statistic, place[0],
          (difference * results.output_count() + place[1]) * series_per_difference(plan) + which);
    };
    for (std::size_t i = 0; i < all.size(); ++i) {
      const NamedTable& named = plan.inputs.tables[all[i].table];
      const Moments& moments = estimates.moments(series(i));
      Estimate slope = estimates.to_report(series(i), place[1]);
      // A node that moves no path has no effect, unless the whole table moves few, as in a digital.
      const Moments& of_shift = estimates.moments(series(i - all[i].node + named.table.size()));
      if (is_central(plan) && (moments.nonzero > 0 || 2 * of_shift.nonzero < values.nonzero)) {
        // A jump, such as a change in the decision to exercise, counts as one standard deviation.
        const auto paths = static_cast<double>(results.paths());
        widen_for_jumps(slope.std_error, std::sqrt(output.variance) / (2 * all[i].move * paths));
      }
      if (moments.nonzero > 0 || is_tiny[all[i].table]) {
        // An output without noise has no spread to show the rounding, nor a forward move's bias.
        widen_for_bias(slope.std_error,
                       unit * std::abs(output.mean) / all[i].move +
                           (is_central(plan) ? bias_from(estimates.as_sampled(series(i, 1)),
                                                         slope.mean, plan.model.precision)
                                             : 1e-6 * std::abs(slope.mean)));
      }
      const std::string kind = node_arrays_of(named.name);
      if (all[i].node == 0) {
        results.set(kind + "_rounded", place, 0);
        results.set(kind + "_not_finite", place, 0);
      }
      results.part(kind + "_not_finite", place)[0] +=
          std::max(0.0, results.at("final_count", place) - static_cast<double>(moments.count));
      if (all[i].node == named.table.size()) {
        store_estimate(results, kind + "_total", place, slope);
        continue;
      }
      results.part(kind + "_mean", place)[all[i].node] = slope.mean;
      results.part(kind + "_std_error", place)[all[i].node] = slope.std_error;
      results.part(kind + "_hits", place)[all[i].node] =
          static_cast<double>(std::min<std::uint64_t>(moments.nonzero, MP_SCORE_GROUPS));
    }
  });
}

}  // namespace manypaths
