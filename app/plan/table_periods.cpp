#include "plan/table_periods.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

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

// What an axis shows of its period. Either its last node repeats its first, which closes the cycle,
// or its nodes are even and stop one step short of that.
struct PeriodEvidence {
  PeriodEvidence(const InputTable& table, std::size_t axis) {
    const std::vector<double>& nodes = table.axes[axis].nodes;
    closed = nodes.back() - nodes[0];
    const double step = closed / static_cast<double>(nodes.size() - 1);
    const auto is_at = [&](double node, double place) {
      return std::abs(node - place) < 0.01 * step;
    };
    open = closed + step;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      is_even &= is_at(nodes[i], nodes[0] + static_cast<double>(i) * step);
    }
    is_centred = is_even && is_at(nodes[0], step / 2);
    starts_at_zero = nodes[0] == 0;
    may_stop_short = is_even ? is_at(nodes[0], step) : nodes[0] > 0;
    std::vector<double> start = table.slice(axis, 0);
    has_equal_ends = std::ranges::equal(start, table.slice(axis, nodes.size() - 1),
                                        [&](double a, double b) { return are_alike(table, a, b); });
    is_constant = table.least == table.most && table.missing == 0;
    const std::size_t count = start.size();
    std::erase_if(start, [](double value) { return std::isnan(value); });
    std::ranges::sort(start);
    const auto different = std::ranges::unique(start).begin() - start.begin();
    has_varied_ends = different > 2;
    has_blank_ends = different == 0 || (count > 1 && different == 1);
  }

  // The period if equal ends are taken at their word.
  [[nodiscard]] double by_ends() const { return has_equal_ends && !is_centred ? closed : open; }

  // Returns nothing if the period is ambiguous. January may equal December by chance, and land
  // equals land, so the nodes have a say too.
  [[nodiscard]] std::optional<double> period() const {
    const bool looks_open = is_even && is_usual_cycle(open);
    // Eight nodes span 7, whether or not they are days.
    const bool looks_closed =
        closed != 7 && is_usual_cycle(closed) && (!looks_open || starts_at_zero);
    if (is_centred || (!has_equal_ends && is_even && !looks_closed)) {
      return open;
    }
    if (!has_equal_ends) {
      return std::nullopt;
    }
    if (is_constant || looks_closed ||
        (!looks_open && (has_varied_ends || !(has_blank_ends || may_stop_short)))) {
      return closed;
    }
    return looks_open && !is_usual_cycle(closed) && !has_varied_ends ? std::optional(open)
                                                                     : std::nullopt;
  }

  double closed;
  double open;
  bool is_even = true;
  bool is_centred;  // the nodes are the middles of cells from 0
  bool starts_at_zero;
  bool may_stop_short;  // as nodes do that count from 1, or lie within months
  bool has_equal_ends;
  bool has_varied_ends;
  bool has_blank_ends;
  bool is_constant;
};

double inferred_period(const PeriodEvidence& evidence, const std::string& what) {
  if (!evidence.period()) {
    refuse(
        "{} is periodic, but its period is unclear: {}; give it in the model, as the second "
        "argument of mp::Edges::periodic",
        what,
        evidence.is_even
            ? fmt::format("it is {:.7g} if the last node repeats the first, and otherwise {:.7g}",
                          evidence.closed, evidence.open)
            : "the nodes are uneven, and the last may not repeat the first");
  }
  return evidence.period().value();
}

std::string axis_phrase(const NamedTable& named, std::size_t axis) {
  return fmt::format("the axis {} of the table {}", named.axes[axis], named.name);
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
    const std::string what = axis_phrase(named, axis);
    const double range = nodes.back() - nodes[0];
    if (period == 0) {
      period = inferred_period({named.table, axis}, what);
      notes.note("table_period", fmt::format("{} repeats every {:.7g}", what, period),
                 {named.name});
    } else if (range > period * (1 + 1e-6) ||
               period - range > 2 * std::ranges::max(cell_widths(nodes))) {
      refuse("{} runs from {} to {}, but must cover the model's period of {} once", what, nodes[0],
             nodes.back(), period);
    }
  }
}

// A result of release 0.2.0 has no periods. It took equal ends at their word, and wrapped no axis.
void restore_periods(NamedTable& named, const mp_table_rules& rules, const Diagnostics& notes) {
  constexpr double never_repeats = 1e300;
  for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
    const std::vector<double>& nodes = named.table.axes[axis].nodes;
    double& period = named.table.axes[axis].period;
    if (period > 0 || nodes.size() == 1) {
      continue;
    }
    period = rules.periods[axis];
    if ((rules.flags & MP_TABLE_WRAPPED << axis) != 0) {
      const double gap = period - (nodes.back() - nodes[0]);
      if (gap <= 1.5 * std::ranges::max(cell_widths(nodes)) &&
          notes.has("table_beyond_edges", named.name)) {
        refuse("the stored paths left {}, which did not wrap then; run it again",
               axis_phrase(named, axis));
      }
      period = never_repeats;
    } else if ((rules.flags & MP_TABLE_PERIODIC << axis) != 0 && period == 0) {
      const PeriodEvidence evidence(named.table, axis);
      period = evidence.by_ends();
      if (const double right = evidence.period().value_or(period); right != period) {
        refuse("the stored paths took {} to repeat every {:.7g}, and not {:.7g}; run it again",
               axis_phrase(named, axis), period, right);
      }
    }
  }
}

}  // namespace manypaths
