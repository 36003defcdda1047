#include "methods/derivatives/pathwise_trial.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math.hpp>
#include <mutex>

#include "methods/derivatives/targets.hpp"
#include "methods/derivatives/trial_sets.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

// The parameters move by these shares of their values.
constexpr double far_share = 0.01;    // as for a difference
constexpr double stair_share = 1e-3;  // across many steps of a bisection's answer
constexpr double near_share = 1e-9;   // just off a kink

// The standard errors by which the two sides' derivatives must differ to show a kink.
constexpr double kink_errors = 4.5;

// Many parameters are first tried together, in this many groups.
constexpr std::size_t max_groups = 8;

double mean_square(const Summary& summary) {
  return summary.mean * summary.mean + summary.variance;
}

// Whether the tail of the derivatives is too heavy for a variance, and is made of steep stretches
// that are narrower than a difference. A sample's variance rests on its one or two largest values,
// so this looks at many: Hill's (1975) estimate of the tail's index must be below 2.
bool has_heavy_tail(std::span<const double> slopes, std::span<const double> down,
                    std::span<const double> up) {
  std::vector<std::size_t> order;
  for (std::size_t path = 0; path < slopes.size(); ++path) {
    if (std::abs(slopes[path]) > 0) {
      order.push_back(path);
    }
  }
  const std::size_t count =
      std::min<std::size_t>(order.size() / 4, std::max<std::size_t>(8, order.size() / 20));
  if (count < 3) {
    return false;
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-std::abs(slopes[i]), i); });
  double logarithms = 0;
  std::size_t narrow = 0;
  for (const std::size_t path : std::span(order).first(count)) {
    logarithms += mp::log(std::abs(slopes[path] / slopes[order[count]]));
    const double difference = (up[path] - down[path]) / (2 * far_share);
    narrow += std::abs(slopes[path] - difference) > std::abs(slopes[path]) / 2 ? 1 : 0;
  }
  // The flanks of a narrow, smooth step fall off faster than any power, and such a step is sound.
  const bool is_step = std::abs(slopes[order[0]] / slopes[order[order.size() / 2]]) > 1e10;
  return 2 * logarithms > static_cast<double>(count) && 6 * narrow > count && !is_step;
}

// Whether the derivatives fail to add up to the change of the values on many paths, as when the
// model solves by bisection: its answer moves with the parameter, but in steps with no slope. The
// three sets from `first` are at the start, middle and end of a move, and the derivatives are by
// the whole move. Simpson's rule integrates them, to within their second difference even at a kink.
bool is_staircase(const TrialSets& values, const TrialSets& slopes, std::size_t first,
                  std::size_t column) {
  std::size_t moved = 0;
  std::size_t missed = 0;
  for (std::size_t path = 0; path < values.values(first, column).size(); ++path) {
    const auto value = [&](std::size_t i) { return values.values(first + i, column)[path]; };
    const auto slope = [&](std::size_t i) { return slopes.values(first + i, column)[path]; };
    const double change = value(2) - value(0);
    const double allowed = std::abs(slope(0) - 2 * slope(1) + slope(2)) + 1e-3 * std::abs(change) +
                           1e-9 * std::abs(value(1));
    moved += change != 0 ? 1 : 0;
    missed += std::abs(change - (slope(0) + 4 * slope(1) + slope(2)) / 6) > allowed ? 1 : 0;
  }
  // A narrow ramp is missed too, but on hardly any path.
  constexpr std::size_t by_chance = 3;
  return missed > moved / 8 + by_chance;
}

// One column of one scenario. Its values are at the far move down, unmoved, and at the far move up;
// its derivatives are unmoved. To see kinks, both then have the near moves down and up. Derivatives
// are by the share, as are the differences.
class TrialColumn {
 public:
  TrialColumn(const TrialSets& values, const TrialSets& slopes, bool sees_kinks,
              std::size_t scenario, std::size_t column)
      : values_(values),
        slopes_(slopes),
        first_value_((sees_kinks ? 5 : 3) * scenario),
        first_slope_((sees_kinks ? 3 : 1) * scenario),
        column_(column),
        slope_(of_slopes({1})),
        rounding_(1e-8 * std::sqrt(mean_square(of_values({0, 1})))),
        difference_(std::fmax(mean_square(of_values({-1, 1})), mean_square(of_values({0, -1, 1}))) /
                    (far_share * far_share)) {}

  [[nodiscard]] std::optional<Finding> tail() const {
    const std::span<const double> slopes = slopes_.values(first_slope_, column_);
    if (!std::ranges::equal(values_.values(first_value_ + 1, column_), slopes,
                            [](double value, double slope) {
                              return !std::isfinite(value) || std::isfinite(slope);
                            })) {
      return Finding{Flaw::not_finite};
    }
    // A difference is the mean of the derivative over the move, so it irons out rare steep
    // stretches, as of a square root near 0, and the growth of a chaotic model.
    if (slope_.variance > rounding_ * rounding_ &&
        (slope_.variance > 1e3 * difference_ ||
         has_heavy_tail(slopes, values_.values(first_value_, column_),
                        values_.values(first_value_ + 2, column_)))) {
      return Finding{Flaw::heavy_tail};
    }
    return std::nullopt;
  }

  // The mean derivative must differ from that on one side by this many standard errors.
  [[nodiscard]] std::optional<Finding> kink(double errors) const {
    const double negligible =
        std::max(1e-5 * std::sqrt(difference_ + mean_square(slope_)), rounding_);
    const auto size = [&](const Summary& change) {
      return std::abs(change.mean) > std::max(negligible, errors * change.std_error)
                 ? std::abs(change.mean)
                 : 0;
    };
    const double gap = std::max(size(of_slopes({-1, 1})), size(of_slopes({-1, 0, 1})));
    if (size(of_values({0, 0, 0, -1, 1})) > 0 || gap > std::sqrt(slope_.variance) / 16) {
      return Finding{Flaw::kink};
    }
    return gap > 0 ? std::optional(Finding{Flaw::slight_kink, gap}) : std::nullopt;
  }

 private:
  [[nodiscard]] Summary of_values(std::initializer_list<double> weights) const {
    return values_.combine(first_value_, column_, weights);
  }
  [[nodiscard]] Summary of_slopes(std::initializer_list<double> weights) const {
    return slopes_.combine(first_slope_, column_, weights);
  }

  const TrialSets& values_;
  const TrialSets& slopes_;
  std::size_t first_value_;
  std::size_t first_slope_;
  std::size_t column_;
  Summary slope_;
  double rounding_;
  double difference_;  // the mean square of the larger one-sided one
};

class PathwiseTrial {
 public:
  explicit PathwiseTrial(const Trial& trial)
      : trial_(trial),
        plan_(trial.plan()),
        derivatives_(plan_.model.plugin.derivatives().value()),
        groups_(std::min(max_groups, derivatives_of(plan_).sensitivities.size())),
        paths_(trial.paths_within(
            (1 << 20) / groups_ / (1 + plan_.model.plugin.table().normals_per_step / 2), 1024)) {
    for (const std::string& name : derivatives_of(plan_).sensitivities) {
      targets_.push_back(find_target(plan_, name));
    }
  }

  Flaws run() {
    const std::size_t count = targets_.size();
    for (std::size_t group = 0; group < groups_; ++group) {
      const std::size_t first = group * count / groups_;
      examine({first, (group + 1) * count / groups_ - first});
    }
    return flaws_;
  }

 private:
  using Findings = std::map<std::size_t, Finding>;  // by column

  // A group that shows a flaw is halved, until the parameters with flaws stand alone.
  void examine(Range group) {
    Findings found = apply(group, paths_, false, [](const TrialColumn& own) { return own.tail(); });
    found.merge(find_staircases(group));
    // A few paths show whether any sit on a kink, and only then do many measure it.
    if (!apply(group, MP_TILE_LANES, true, [](const TrialColumn& own) {
           return own.kink(0);
         }).empty()) {
      found.merge(
          apply(group, paths_, true, [](const TrialColumn& own) { return own.kink(kink_errors); }));
    }
    if (group.count == 1) {
      for (const auto& [column, finding] : found) {
        flaws_[{derivatives_of(plan_).sensitivities[group.first], column}] = finding;
      }
    } else if (!found.empty()) {
      examine({group.first, group.count / 2});
      examine({group.first + group.count / 2, group.count - group.count / 2});
    }
  }

  // The sets of parameters for some scenarios: for the plain code, and for the derivative code.
  using Sets = std::array<std::vector<Parameters>, 2>;

  // Returns the gravest finding of each column in any scenario. test(values, slopes, scenario,
  // column) counts the scenarios from the first that sets_for was given.
  Findings search(Range group, std::uint64_t paths, const auto& sets_for, const auto& test) const {
    Findings found;
    std::mutex mutex;
    trial_.share_scenarios(paths, [&](Range scenarios) {
      const auto [plain_sets, paired_sets] = sets_for(scenarios);
      const TrialSets values(trial_, plan_.model.plugin, plain_sets, paths);
      const TrialSets slopes(trial_, derivatives_, paired_sets, paths);
      for (std::size_t i = 0; i < scenarios.count * plan_.outputs.columns.size(); ++i) {
        const std::size_t column = i / scenarios.count;
        const std::size_t scenario = i % scenarios.count;
        if (std::optional<Finding> finding = test(values, slopes, scenario, column)) {
          finding->size /= bump_unit(plan_.parameters_of(scenarios.first + scenario)
                                         .values[targets_[group.first].offsets[0]]);
          const std::scoped_lock lock(mutex);
          Finding& gravest = found.try_emplace(column, *finding).first->second;
          gravest = {std::min(gravest.flaw, finding->flaw), std::max(gravest.size, finding->size)};
        }
      }
    });
    return found;
  }

  Findings apply(Range group, std::uint64_t paths, bool sees_kinks, const auto& test) const {
    return search(
        group, paths, [&](Range scenarios) { return sets_of(group, scenarios, sees_kinks); },
        [&](const TrialSets& values, const TrialSets& slopes, std::size_t scenario,
            std::size_t column) {
          return test(TrialColumn(values, slopes, sees_kinks, scenario, column));
        });
  }

  [[nodiscard]] Findings find_staircases(Range group) const {
    return search(
        group, std::min<std::uint64_t>(paths_, 256),
        [&](Range scenarios) { return stair_sets(group, scenarios); },
        [](const TrialSets& values, const TrialSets& slopes, std::size_t scenario,
           std::size_t column) {
          return is_staircase(values, slopes, 3 * scenario, column)
                     ? std::optional(Finding{Flaw::staircase})
                     : std::nullopt;
        });
  }

  [[nodiscard]] Sets stair_sets(Range group, Range scenarios) const {
    Sets sets;
    for (std::size_t scenario = scenarios.first; scenario < scenarios.end(); ++scenario) {
      const Parameters down = moved(plan_.parameters_of(scenario), group, -stair_share);
      const Parameters up = moved(plan_.parameters_of(scenario), group, stair_share);
      std::vector<double> rates(up.values.size());
      std::ranges::transform(up.values, down.values, rates.begin(),
                             [](double to, double from) { return to == from ? 0 : to - from; });
      for (const Parameters& point : {down, interpolate(down, up, 0.5), up}) {
        sets[0].push_back(point);
        sets[1].push_back(with_rates(point, rates));
      }
    }
    return sets;
  }

  // The parameters of a group move at unrelated paces, so that their effects do not cancel.
  static double pace_of(std::size_t member) { return 1 - 0.1 * static_cast<double>(member % 7); }

  [[nodiscard]] Parameters moved(Parameters parameters, Range group, double share) const {
    for (std::size_t i = 0; i < group.count; ++i) {
      parameters = moved_by_share(parameters, targets_[group.first + i],
                                  pace_of(i) * std::abs(share))[share < 0 ? 0 : 1];
    }
    return parameters;
  }

  [[nodiscard]] Sets sets_of(Range group, Range scenarios, bool sees_kinks) const {
    constexpr std::array moves{-far_share, 0.0, far_share, -near_share, near_share};
    Sets sets;
    for (std::size_t scenario = scenarios.first; scenario < scenarios.end(); ++scenario) {
      const Parameters middle = plan_.parameters_of(scenario);
      std::vector<double> rates(middle.values.size());
      for (std::size_t i = 0; i < group.count; ++i) {
        for (const std::size_t offset : targets_[group.first + i].offsets) {
          rates[offset] = pace_of(i) * bump_unit(middle.values[offset]);
        }
      }
      for (const double share : std::span(moves).first(sees_kinks ? 5 : 3)) {
        sets[0].push_back(moved(middle, group, share));
        if (std::abs(share) < far_share) {
          sets[1].push_back(with_rates(sets[0].back(), rates));
        }
      }
    }
    return sets;
  }

  Trial trial_;
  const Plan& plan_;
  Plugin derivatives_;
  std::size_t groups_;
  std::uint64_t paths_;
  std::vector<Target> targets_;
  Flaws flaws_;
};

}  // namespace

Flaws try_pathwise_derivatives(const Trial& trial) {
  return derivatives_of(trial.plan()).sensitivities.empty() ? Flaws{} : PathwiseTrial(trial).run();
}

}  // namespace manypaths
