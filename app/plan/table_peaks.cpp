#include "plan/table_peaks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "input/table_columns.hpp"

namespace manypaths {
namespace {

// The values along one axis, at one node of each other axis. `number` counts those combinations.
std::vector<double> line_of(const InputTable& table, std::size_t along, std::uint64_t number) {
  std::int64_t place = table.origin;
  for (std::size_t axis = 0; axis < table.axes.size(); ++axis) {
    if (const std::size_t nodes = table.axes[axis].nodes.size(); axis != along) {
      place += static_cast<std::int64_t>(number % nodes) * table.axes[axis].stride;
      number /= nodes;
    }
  }
  std::vector<double> line(table.axes[along].nodes.size());
  table.values.visit([&](const auto values) {
    for (double& value : line) {
      value = values[place];
      place += table.axes[along].stride;
    }
  });
  return line;
}

// The nodes at which the line turns, between its first and its last.
std::vector<std::size_t> turning_points(std::span<const double> line) {
  std::vector<std::size_t> turns{0};
  double slope = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    if (const double rise = line[i] - line[i - 1]; std::abs(rise) > 0) {
      if (slope != 0 && (rise > 0) != (slope > 0)) {
        turns.push_back(i - 1);
      }
      slope = rise;
    }
  }
  turns.push_back(line.size() - 1);
  return turns;
}

// Calls visit(time, width) for each peak or trough, with the width between the first nodes that
// lie below half of its height. One of under a tenth of its value is passed over.
void for_each_peak(std::span<const double> times, std::span<const double> line, const auto& visit) {
  const std::vector<std::size_t> turns = turning_points(line);
  for (std::size_t k = 1; k + 1 < turns.size(); ++k) {
    const auto depth = [&](std::size_t i) { return std::abs(line[i] - line[turns[k]]); };
    const double height = std::min(depth(turns[k - 1]), depth(turns[k + 1]));
    if (height > 0.1 * std::abs(line[turns[k]])) {
      std::size_t first = turns[k];
      std::size_t last = turns[k];
      for (; first > turns[k - 1] && depth(first) < height / 2; --first) {
      }
      for (; last < turns[k + 1] && depth(last) < height / 2; ++last) {
      }
      visit((times[first] + times[last]) / 2, times[last] - times[first]);
    }
  }
}

// The length of the step in which this time falls; 0 outside the run.
double step_size_at(const Plan& plan, double time) {
  const auto steps = std::views::iota(plan.grid.first_step, plan.grid.last_step());
  const auto step = std::ranges::partition_point(
      steps, [&](std::uint64_t k) { return plan.grid.time_at(k + 1) < time; });
  return step == steps.end() || time < plan.grid.time_at(plan.grid.first_step)
             ? 0
             : plan.grid.time_at(*step + 1) - plan.grid.time_at(*step);
}

}  // namespace

TablePeak narrowest_peak(const Plan& plan) {
  constexpr std::uint64_t max_values = 1 << 22;  // of a large field, whose lines are sampled
  TablePeak narrowest;
  for (const NamedTable& named : plan.inputs.tables) {
    const std::size_t axis = std::ranges::find_if(named.axes, is_time_axis) - named.axes.begin();
    if (axis == named.axes.size()) {
      continue;
    }
    const std::vector<double>& times = named.table.axes[axis].nodes;
    const auto consider = [&](double time, double width) {
      std::size_t halvings = 0;
      for (double dt = step_size_at(plan, time); dt > width / 2; dt /= 2) {
        ++halvings;
      }
      if (halvings > narrowest.halvings) {
        narrowest = {halvings, fmt::format("a peak of the table {}, {:.3g} wide at the time {:.6g}",
                                           named.name, width, time)};
      }
    };
    const std::uint64_t lines = named.table.size() / times.size();
    for (std::uint64_t line = 0; line < lines; line += 1 + named.table.size() / max_values) {
      for_each_peak(times, line_of(named.table, axis, line), consider);
    }
  }
  return narrowest;
}

void note_unresolved_peaks(Plan& plan) {
  if (!plan.outputs.check_step) {
    return;
  }
  if (const TablePeak peak = narrowest_peak(plan); peak.halvings > 1) {
    plan.notes.warn(
        codes::peak_unresolved,
        fmt::format("--check-step gives no number, since both step sizes are too long for {}; "
                    "take steps at least {} times as short",
                    peak.description, 1 << std::min<std::size_t>(peak.halvings, 30)));
  }
}

}  // namespace manypaths
