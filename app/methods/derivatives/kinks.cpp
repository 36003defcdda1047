#include "methods/derivatives/kinks.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "methods/derivatives/targets.hpp"
#include "methods/derivatives/trial_sets.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

// Each scenario is tried at this many evenly spaced points, from the parameter moved down to the
// parameter moved up.
constexpr std::size_t point_count = 5;

// A test of one column in the scenario whose points begin at the set `first`.
using Test = std::function<bool(const TrialSets& tried, std::size_t first, std::size_t column)>;

// The gap must be beyond the trial's own noise, and large enough to matter: over 5% of the
// difference, and over the standard error of 10,000 paths. The run's own count plays no part, since
// it can be extended.
bool disagree(const TrialSets& tried, std::size_t first, std::size_t column, bool is_second) {
  const auto combine = [&](std::initializer_list<double> weights) {
    return tried.combine(first, column, weights);
  };
  const Summary difference = is_second ? combine({1, 0, -2, 0, 1}) : combine({-1, 0, 0, 0, 1});
  const Summary middle = combine({0, 0, 1});
  const double tolerable =
      std::max({0.05 * std::abs(difference.mean), 1e-9 * std::max(-middle.min, middle.max),
                0.01 * std::sqrt(difference.variance)});
  const auto matters = [&](const Summary& gap) {
    return std::abs(gap.mean) > std::max(tolerable, 4.5 * gap.std_error);
  };
  // The first is a second difference less four times that over half the span. The others are the
  // one-sided differences of second order, less the central one. For a smooth mean all are small.
  return is_second ? matters(combine({1, -4, 6, -4, 1}))
                   : matters(combine({1, 0, -6, 8, -3})) || matters(combine({3, -8, 6, 0, -1}));
}

class DifferenceTrial {
 public:
  DifferenceTrial(const Trial& trial, const std::string& name)
      : trial_(trial), plan_(trial.plan()), target_(find_target(plan_, name)) {
    // A step that draws on demand takes some tens of times as long as another.
    const std::uint64_t path_steps = plan_.model.plugin.draws_on_demand() ? 1 << 18 : 1 << 21;
    paths_ = trial.paths_within(path_steps / derivatives_of(plan_).moved_count(), 4096);
    for (std::size_t scenario = 0; scenario < plan_.scenarios(); ++scenario) {
      const double value = plan_.parameters_of(scenario).values[target_.offsets[0]];
      is_ever_zero_ |= value == 0;
      moves_.push_back(target_.amount.value_or(derivatives_of(plan_).bump * bump_unit(value)));
    }
  }

  [[nodiscard]] bool has_absolute_bump() const { return target_.amount.has_value(); }
  [[nodiscard]] bool is_ever_zero() const { return is_ever_zero_; }
  [[nodiscard]] double least_move() const { return std::ranges::min(moves_); }
  [[nodiscard]] double greatest_move() const { return std::ranges::max(moves_); }

  // Whether the test holds for any column of any scenario, with this amount in place of the bump.
  [[nodiscard]] bool finds(std::optional<double> amount, const Test& test) const {
    std::atomic<bool> found = false;
    trial_.share_scenarios(paths_, [&](Range scenarios) {
      if (!found && holds(scenarios, amount, test)) {
        found = true;
      }
    });
    return found;
  }

  // Whether the parameter's range and the model allow this move both ways, in every scenario.
  [[nodiscard]] bool can_move_by(double amount) const {
    Target target = target_;
    target.amount = amount;
    return least_span(plan_, target) > 1.5 * amount;
  }

  // Whether the test holds for any column of the scenario with the least move.
  [[nodiscard]] bool finds_at_least_move(const Test& test) const {
    const auto scenario =
        static_cast<std::uint64_t>(std::ranges::min_element(moves_) - moves_.begin());
    return holds({scenario, 1}, std::nullopt, test);
  }

 private:
  [[nodiscard]] bool holds(Range scenarios, std::optional<double> amount, const Test& test) const {
    Target target = target_;
    target.amount = amount ? amount : target.amount;
    std::vector<Parameters> sets;
    for (std::size_t scenario = scenarios.first; scenario < scenarios.end(); ++scenario) {
      const auto [down, up] =
          ends_of_difference(plan_.parameters_of(scenario), target, derivatives_of(plan_).bump);
      for (std::size_t point = 0; point < point_count; ++point) {
        sets.push_back(interpolate(down, up, static_cast<double>(point) / (point_count - 1)));
      }
    }
    const TrialSets tried(trial_, plan_.model.plugin, sets, paths_);
    for (std::size_t i = 0; i < scenarios.count * plan_.outputs.columns.size(); ++i) {
      if (test(tried, i % scenarios.count * point_count, i / scenarios.count)) {
        return true;
      }
    }
    return false;
  }

  Trial trial_;
  const Plan& plan_;
  Target target_;
  std::uint64_t paths_;
  std::vector<double> moves_;  // of each scenario
  bool is_ever_zero_ = false;
};

// Whether the move changes any path's value by more than this share of itself.
Test changes_by(double share) {
  return [share](const TrialSets& tried, std::size_t first, std::size_t column) {
    return !std::ranges::equal(
        tried.values(first, column), tried.values(first + point_count - 1, column),
        [&](double a, double b) { return !(std::abs(a - b) > share * std::abs(a)); });
  };
}

// A parameter that is 0 but for rounding, such as 1e-17, is moved by next to nothing. One that is
// tiny in its own units moves the outputs all the same. Second differences and float32 have only
// half the digits to spare.
bool is_lost(const DifferenceTrial& trial, bool is_delicate) {
  return trial.least_move() < (is_delicate ? 5e-5 : 5e-10) &&
         !trial.finds_at_least_move(changes_by(is_delicate ? 3e-7 : 1e-12));
}

Test bends(bool is_second) {
  return [is_second](const TrialSets& tried, std::size_t first, std::size_t column) {
    return disagree(tried, first, column, is_second);
  };
}

// Whether a move up or down changes a mean by far more than its rounding and the trial's noise.
bool moves_clearly(const TrialSets& tried, std::size_t first, std::size_t column) {
  const Summary middle = tried.combine(first, column, {0, 0, 1});
  const auto is_clear = [&](const Summary& change) {
    return std::abs(change.mean) > std::max(1e-6 * std::abs(middle.mean), 10 * change.std_error);
  };
  return is_clear(tried.combine(first, column, {-1, 0, 1})) ||
         is_clear(tried.combine(first, column, {0, 0, -1, 0, 1}));
}

// Returns a bump that avoids a kink. There is none if the present bump is sound, or if the kink
// lies so close that no narrower one escapes it.
std::optional<double> narrower_move(const DifferenceTrial& trial, bool is_second, bool is_single) {
  const auto is_biased = [&](std::optional<double> amount) {
    return trial.finds(amount, bends(is_second));
  };
  if (!is_biased(std::nullopt)) {
    return std::nullopt;
  }
  for (const double divisor : {4, 16, 64}) {
    const double amount = trial.least_move() / divisor;
    // In float32 a move must stay above a thousandth of the value.
    if ((!is_single || amount > trial.greatest_move() / 10) && !is_biased(amount)) {
      return amount;
    }
  }
  // A value of 0 says nothing of the parameter's scale, which may be that of a nanomolar dose.
  constexpr int max_narrowings = 24;
  double amount = trial.least_move() / 1024;
  for (int i = 0; trial.is_ever_zero() && !is_single && i < max_narrowings &&
                  trial.finds(amount, moves_clearly);
       ++i) {
    if (!is_biased(amount)) {
      return amount;
    }
    amount /= 16;
  }
  return std::nullopt;
}

// Where pathwise derivatives have a heavy tail, so does a narrow difference. Nothing if the default
// bump is wide enough.
std::optional<double> wider_move(const DifferenceTrial& trial,
                                 const std::set<std::size_t>& columns) {
  const Test is_ruled_by_one_path = [&](const TrialSets& sets, std::size_t first,
                                        std::size_t column) {
    const Summary found = sets.combine(first, column, {-1, 0, 0, 0, 1});
    const double farthest = std::max(found.max - found.mean, found.mean - found.min);
    const auto paths = static_cast<double>(sets.values(first, column).size());
    return columns.contains(column) &&
           farthest * farthest > std::max(0.005 * paths, 25.0) * found.variance;
  };
  if (columns.empty() || !trial.finds(std::nullopt, is_ruled_by_one_path)) {
    return std::nullopt;
  }
  const double amount = 4 * trial.least_move();
  const bool goes_further =
      trial.finds(amount, is_ruled_by_one_path) && !trial.finds(4 * amount, bends(false));
  return goes_further ? 4 * amount : amount;
}

}  // namespace

double least_span(const Plan& plan, const Target& target) {
  const Preparer prepare(plan.model.plugin, plan.grid, plan.inputs.tables);
  double least = mp::infinity;
  for (std::size_t scenario = 0; scenario < plan.scenarios(); ++scenario) {
    const auto [down, up] =
        ends_of_difference(plan.parameters_of(scenario), target, derivatives_of(plan).bump);
    const std::size_t offset = target.offsets[0];
    least = std::min(least, try_prepare(prepare, down) && try_prepare(prepare, up)
                                ? up.values[offset] - down.values[offset]
                                : 0);
  }
  return least;
}

void choose_bumps(Plan& plan, const Resources& resources, bool is_default, const Flaws& flaws) {
  const std::vector<std::string> moved = derivatives_of(plan).moved_parameters();
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const bool is_second = moved.size() - i <= derivatives_of(plan).second_order.size();
    const DifferenceTrial trial(Trial(plan, resources), moved[i]);
    const auto choose = [&](double amount, const char* reason) {
      derivatives_of(plan).absolute_bumps.push_back(fmt::format("{}={:.3g}", moved[i], amount));
      plan.notes.note(
          "bump_chosen",
          fmt::format("the difference moves {} by {:.3g}, since {}", moved[i], amount, reason),
          {moved[i]});
    };
    const bool is_single = plan.model.plugin.is_single();
    if (is_lost(trial, is_second || is_single)) {
      const double amount =
          trial.greatest_move() > 1e-4 ? trial.greatest_move() : derivatives_of(plan).bump;
      // A parameter that has no effect at all needs no larger move.
      if (!trial.finds(amount, changes_by(1e-12))) {
        continue;
      }
      if (trial.has_absolute_bump()) {
        refuse("--bump moves {} by {}, which is lost in the outputs' rounding; take a larger one",
               moved[i], trial.least_move());
      }
      choose(amount, "a share of so small a value would be lost in rounding");
    } else if (is_default && !trial.has_absolute_bump()) {
      std::set<std::size_t> heavy;
      for (const auto& [pair, finding] : flaws) {
        if (!is_second && pair.first == moved[i] && finding.flaw == Flaw::heavy_tail) {
          heavy.insert(pair.second);
        }
      }
      if (const std::optional<double> wider = wider_move(trial, heavy);
          wider && *wider > trial.greatest_move() && trial.can_move_by(*wider)) {
        choose(*wider, "a few paths would rule a narrower one");
      } else if (const std::optional<double> amount = narrower_move(trial, is_second, is_single)) {
        choose(*amount, "a mean bends sharply within the default bump");
      }
    }
  }
}

}  // namespace manypaths
