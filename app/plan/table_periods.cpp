#include "plan/table_periods.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/errors.hpp"

namespace manypaths {
namespace {

std::vector<double> cell_widths(const std::vector<double>& nodes) {
  std::vector<double> widths(nodes.size() - 1);
  std::transform(nodes.begin() + 1, nodes.end(), nodes.begin(), widths.begin(), std::minus());
  return widths;
}

// A missing value equals only another.
bool are_alike(const InputTable& table, double a, double b) {
  return std::abs(a - b) <= 1e-6 * (table.most - table.least) || (std::isnan(a) && std::isnan(b));
}

// A turn, a day, a week or a year, in the units that people count them in.
bool is_usual_cycle(double length) {
  constexpr std::array<double, 15> cycles{
      1,     2 * std::numbers::pi, 7, 12, 24, 52, 53, 360, 365, 365.25, 366, 1440, 8760,
      86400, 365 * 86400};
  return std::ranges::any_of(cycles,
                             [&](double cycle) { return std::abs(length / cycle - 1) < 2e-6; });
}

// Either the last node repeats the first, which closes the cycle, or the nodes are even and stop
// one step short of that. Equal values at the two ends prove the first only if there are many
// different ones: January may equal December by chance, and land equals land. Otherwise the length
// must tell.
double inferred_period(const InputTable& table, std::size_t axis, const std::string& what) {
  const std::vector<double>& nodes = table.axes[axis].nodes;
  const double closed = nodes.back() - nodes[0];
  const double step = closed / static_cast<double>(nodes.size() - 1);
  const double open = closed + step;
  bool is_even = true;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    is_even &= std::abs(nodes[0] + static_cast<double>(i) * step - nodes[i]) < 0.01 * step;
  }
  if (is_even && std::abs(nodes[0] - step / 2) < 0.01 * step) {
    return open;  // the nodes are the middles of cells from 0
  }
  std::vector<double> start = table.slice(axis, 0);
  const bool has_equal_ends =
      std::ranges::equal(start, table.slice(axis, nodes.size() - 1),
                         [&](double a, double b) { return are_alike(table, a, b); });
  std::erase_if(start, [](double value) { return std::isnan(value); });
  std::ranges::sort(start);
  const bool has_varied_ends = std::ranges::unique(start).begin() - start.begin() > 2;
  const bool is_constant = table.least == table.most && table.missing == 0;
  const bool looks_open = is_even && is_usual_cycle(open);
  // Eight nodes span 7, whether or not they are days.
  const bool looks_closed = closed != 7 && is_usual_cycle(closed) && (!looks_open || nodes[0] == 0);
  if (has_equal_ends && (is_constant || looks_closed || (has_varied_ends && !looks_open))) {
    return closed;
  }
  if (has_equal_ends ? looks_open && !is_usual_cycle(closed) && !has_varied_ends
                     : is_even && (looks_open || !looks_closed)) {
    return open;
  }
  refuse(
      "{} is periodic, but its period is unclear: {}; give it in the model, as the second "
      "argument of mp::Edges::periodic",
      what,
      is_even ? fmt::format("it is {:.7g} if the last node repeats the first, and otherwise {:.7g}",
                            closed, open)
              : "the nodes are uneven, and the last may not repeat the first");
}

}  // namespace

void join_across_seams(InputTable& table, const mp_table_rules& rules) {
  for (std::size_t axis = 0; axis < table.axes.size(); ++axis) {
    std::vector<double> nodes = table.axes[axis].nodes;
    if ((rules.flags & MP_TABLE_WRAPPED << axis) == 0 || nodes.size() < 3) {
      continue;
    }
    const std::vector<double> widths = cell_widths(nodes);
    const auto widest = std::ranges::max_element(widths);
    const double outside = nodes[0] + rules.periods[axis] - nodes.back();
    const auto is_far_narrower = [&](double width) { return 4 * width < *widest; };
    if (outside > 0 && is_far_narrower(outside) &&
        std::ranges::count_if(widths, is_far_narrower) + 1 == std::ssize(widths)) {
      for (double& node : std::span(nodes).first(widest - widths.begin() + 1)) {
        node += rules.periods[axis];
      }
      table.set_nodes(axis, std::move(nodes));
    }
  }
}

void set_periods(NamedTable& named, const mp_table_rules& rules, Diagnostics& notes) {
  for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
    const std::vector<double>& nodes = named.table.axes[axis].nodes;
    double& period = named.table.axes[axis].period;
    period = nodes.size() > 1 ? rules.periods[axis] : 0;
    if (nodes.size() == 1 || (rules.flags & MP_TABLE_PERIODIC << axis) == 0) {
      continue;
    }
    const std::string what =
        fmt::format("the axis {} of the table {}", named.axes[axis], named.name);
    const double range = nodes.back() - nodes[0];
    if (period == 0) {
      period = inferred_period(named.table, axis, what);
      notes.note("table_period", fmt::format("{} repeats every {:.7g}", what, period),
                 {named.name});
    } else if (range > period * (1 + 1e-6) ||
               period - range > 2 * std::ranges::max(cell_widths(nodes))) {
      refuse("{} runs from {} to {}, but must cover the model's period of {} once", what, nodes[0],
             nodes.back(), period);
    }
  }
}

}  // namespace manypaths
