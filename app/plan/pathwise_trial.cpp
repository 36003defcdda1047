#include "plan/pathwise_trial.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/numbers.hpp"
#include "exec/path_sample.hpp"
#include "plan/targets.hpp"
#include "plan/trial_sets.hpp"

namespace manypaths {
namespace {

// The parameters move by these shares. Values are taken at all five, and derivatives at the inner
// three, where they are one-sided if a path sits on a kink.
constexpr double far = 0.01;
constexpr double near = 1e-9;
constexpr std::array move_shares{-far, -near, 0.0, near, far};

// Many parameters are first tried together, in this many groups.
constexpr std::size_t most_groups = 8;

double mean_square(const Summary& summary) {
  return summary.mean * summary.mean + summary.variance;
}

// How many times a difference's mean square the variance of these derivatives may be. A narrow ramp
// is steep on a few paths and flat on the rest, and is sound all the same. A heavy tail is a broad
// spread of sizes, with outliers far beyond it.
double tolerable_excess(std::span<const double> slopes) {
  std::vector<double> sizes;
  for (const double slope : slopes) {
    if (std::abs(slope) > 0) {
      sizes.push_back(std::abs(slope));
    }
  }
  std::ranges::sort(sizes);
  const double outlier = sizes.empty() ? 0 : sizes.back() / sizes[sizes.size() / 2];
  return outlier > 30 && outlier < 1e10 ? 1.5 : 1e3;
}

// `scenario` counts within the trials. The derivatives are by the share, as are the differences.
std::optional<Flaw> flaw_in(const TrialSets& values, const TrialSets& slopes, std::size_t scenario,
                            std::size_t column) {
  const std::size_t first = move_shares.size() * scenario;
  const std::span<const double> own = values.values(first + 2, column);
  const std::span<const double> own_slopes = slopes.values(3 * scenario + 1, column);
  if (!std::ranges::equal(own, own_slopes, [](double value, double slope) {
        return !std::isfinite(value) || std::isfinite(slope);
      })) {
    return Flaw::not_finite;
  }
  const Summary slope = summary_of(own_slopes);
  const double rounding = 1e-8 * std::sqrt(mean_square(summary_of(own)));
  const double difference =
      std::fmax(mean_square(values.combine(first, column, {0, 0, -1 / far, 0, 1 / far})),
                mean_square(values.combine(first, column, {-1 / far, 0, 1 / far})));
  // A difference is the mean of the derivative over the move, so it irons out rare steep stretches,
  // as of a square root near 0, and the growth of a chaotic model.
  if (slope.variance > rounding * rounding &&
      slope.variance > difference * tolerable_excess(own_slopes)) {
    return Flaw::heavy_tail;
  }
  // A kink matters from half the standard error of a run of the default size.
  const double tolerable =
      std::max({std::sqrt(slope.variance) / 512, 1e-5 * std::sqrt(difference), rounding});
  const auto matters = [&](const Summary& gap, double least) {
    return std::abs(gap.mean) > std::max(least, 4.5 * gap.std_error);
  };
  if (matters(slopes.combine(3 * scenario, column, {1, -1}), tolerable) ||
      matters(slopes.combine(3 * scenario, column, {0, -1, 1}), tolerable) ||
      matters(values.combine(first, column, {0, -1, 0, 1}),
              std::max(1e-5 * std::sqrt(difference + mean_square(slope)), rounding))) {
    return Flaw::kink;
  }
  return std::nullopt;
}

class PathwiseTrial {
 public:
  PathwiseTrial(const Simulation& simulation, const Resources& resources)
      : simulation_(simulation),
        resources_(resources),
        derivatives_(simulation.plugin.derivatives().value()),
        groups_(std::min(most_groups, simulation.sensitivities.size())),
        paths_(std::clamp<std::uint64_t>((1 << 20) / groups_ / simulation.scenarios.rows /
                                             simulation.steps /
                                             (1 + simulation.plugin.table().normals_per_step / 2),
                                         MP_TILE_LANES, 2048)) {
    for (const std::string& name : simulation.sensitivities) {
      targets_.push_back(find_target(simulation, name));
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
  // A group that shows a flaw is halved, until the parameters with flaws stand alone.
  void examine(Range group) {
    std::map<std::size_t, Flaw> found;
    std::mutex mutex;
    share_scenarios(simulation_, resources_, paths_, [&](Range scenarios) {
      const auto [plain_sets, paired_sets] = sets_of(group, scenarios);
      const TrialSets values(simulation_, resources_, simulation_.plugin, plain_sets, paths_);
      const TrialSets slopes(simulation_, resources_, derivatives_, paired_sets, paths_);
      for (std::size_t i = 0; i < scenarios.count * simulation_.columns.size(); ++i) {
        const std::size_t column = i / scenarios.count;
        if (const auto flaw = flaw_in(values, slopes, i % scenarios.count, column)) {
          const std::scoped_lock lock(mutex);
          Flaw& first = found.try_emplace(column, *flaw).first->second;
          first = std::min(first, *flaw);
        }
      }
    });
    if (group.count == 1) {
      for (const auto& [column, flaw] : found) {
        flaws_[{simulation_.sensitivities[group.first], column}] = flaw;
      }
    } else if (!found.empty()) {
      examine({group.first, group.count / 2});
      examine({group.first + group.count / 2, group.count - group.count / 2});
    }
  }

  // The parameters of a group move at unrelated paces, so that their effects do not cancel.
  [[nodiscard]] std::array<std::vector<Parameters>, 2> sets_of(Range group, Range scenarios) const {
    std::array<std::vector<Parameters>, 2> sets;
    for (std::size_t scenario = scenarios.first; scenario < scenarios.end(); ++scenario) {
      const Parameters middle = parameters_of(simulation_, scenario);
      for (const double share : move_shares) {
        Parameters moved = middle;
        std::vector<double> rates(middle.values.size());
        for (std::size_t i = 0; i < group.count; ++i) {
          const Target& target = targets_[group.first + i];
          const double pace = 1 - 0.1 * static_cast<double>(i % 7);
          moved = moved_by_share(moved, target, pace * std::abs(share))[share < 0 ? 0 : 1];
          for (const std::size_t offset : target.offsets) {
            rates[offset] = pace * bump_unit(middle.values[offset]);
          }
        }
        sets[0].push_back(moved);
        if (std::abs(share) < far) {
          sets[1].push_back(with_rates(moved, rates));
        }
      }
    }
    return sets;
  }

  const Simulation& simulation_;
  const Resources& resources_;
  Plugin derivatives_;
  std::size_t groups_;
  std::uint64_t paths_;
  std::vector<Target> targets_;
  Flaws flaws_;
};

}  // namespace

Flaws try_pathwise_derivatives(const Simulation& simulation, const Resources& resources) {
  return simulation.sensitivities.empty() ? Flaws{} : PathwiseTrial(simulation, resources).run();
}

}  // namespace manypaths
