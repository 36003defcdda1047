// Multilevel Monte Carlo, after Giles (2008, 2015). It goes in rounds. Each is chosen from the
// totals of those before, so a seed gives the same levels and paths however the work is shared out.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "methods/multilevel/method.hpp"
#include "methods/multilevel/step_levels.hpp"
#include "run/driver.hpp"
#include "stats/warnings.hpp"

namespace manypaths {
namespace {

constexpr double first_paths = 4096;  // of each level
constexpr double max_growth = 16;     // of a level in one round

// A level that has seen few hits doubles until it has cost as much as this many paths of level 0.
constexpr double max_search_cost = 1 << 24;

// Corrections may grow until the steps follow the model's quickest motion. If they still do at this
// many steps and levels, the run gives up.
constexpr std::uint64_t max_steps_without_fall = 4096;
constexpr std::size_t max_levels_without_fall = 7;

// A round of more path-steps than this takes some seconds on a core.
constexpr double long_round = 1 << 28;

// Shares of the wanted error. The first two leave some of its square for their own uncertainty.
constexpr double noise_share = 0.8;
constexpr double bias_share = 0.55;
constexpr double bias_noise_share = 0.2;
constexpr double thin_share = 1.0 / 16;  // the most that a level of few hits may be unsure by

// Three, or as many as reach 16 steps: fewer steps say too little of how the bias falls.
std::size_t first_levels(const Plan& plan) {
  std::size_t levels = 3;
  while (plan.grid.steps << (levels - 1) < 16 && levels < plan.methods.leader().strata().size()) {
    ++levels;
  }
  return levels;
}

// What the next round should bring about.
struct Needs {
  std::vector<double> paths;  // of each level, in all
  bool finer_level = false;
  bool is_urgent = false;    // whether the finer level is beyond doubt, so that paths can wait
  bool is_hopeless = false;  // so that no finer level would help
  bool is_in_doubt = false;  // whatever the errors seem to be
  std::string waste{};       // why the levels cost far more than they should, if they do
};

// Returns the cost of one path, where a path of level 0 costs 1.
double cost(std::size_t level) { return level == 0 ? 1 : std::ldexp(1.5, static_cast<int>(level)); }

// The cheapest way to a given variance has paths in proportion to sqrt(variance / cost).
void add_needs_of_noise(const StepLevels& levels, double error, Needs& needs) {
  const std::vector<double> variances = levels.cautious_variances();
  double effort = 0;
  double reached = 0;
  for (std::size_t level = 0; level < variances.size(); ++level) {
    effort += std::sqrt(variances[level] * cost(level));
    reached += variances[level] / levels.all()[level].count;
  }
  const double wanted = noise_share * error * noise_share * error;
  for (std::size_t level = 0; level < variances.size(); ++level) {
    const StepLevel& own = levels.all()[level];
    double& paths = needs.paths[level];
    if (reached > wanted) {
      // The surplus spares most runs another round.
      paths = std::max(paths, 1.02 * effort * std::sqrt(variances[level] / cost(level)) / wanted);
    }
    // A correction of few hits is low whenever its error is, and so would end the run early.
    if ((own.is_thin() && std::sqrt(variances[level] / own.count) > thin_share * error) ||
        (own.has_few_hits() && own.count * cost(level) < max_search_cost)) {
      paths = std::max(paths, 2 * own.count);
    }
  }
}

void add_needs_of_bias(const Plan& plan, const StepLevels& levels, double error, Needs& needs) {
  const StepLevels::Bias bias = levels.bias();
  const std::size_t count = levels.all().size();
  const std::uint64_t least_levels = plan.methods.get<Multilevel>().least_levels;
  needs.is_urgent = count < least_levels || bias.size - 3 * bias.std_error > bias_share * error;
  needs.finer_level = needs.is_urgent || bias.with_noise() > bias_share * error;
  needs.is_hopeless = std::isinf(bias.size) && count >= max_levels_without_fall &&
                      count >= least_levels + 2 &&
                      plan.grid.steps << (count - 1) >= max_steps_without_fall;
  if (const double excess = bias.std_error / (bias_noise_share * error); excess > 1) {
    for (std::size_t level = count - std::min(StepLevels::bias_levels, count - 1); level < count;
         ++level) {
      needs.paths[level] =
          std::max(needs.paths[level], 1.02 * excess * excess * levels.all()[level].count);
    }
  }
}

std::string cause_of_waste(const StepLevels& levels) {
  std::vector<double> corrections;
  std::vector<double> values;
  for (const StepLevel& level : levels.all()) {
    corrections.push_back(level.variance());
    values.push_back(summarise(level.values, level.values).variance);
  }
  if (std::ranges::any_of(values, [&](double own) { return blows_up(own, values.back()); })) {
    return "paths blow up on the coarse levels; start from more --steps";
  }
  return is_uncoupled(corrections, values.back())
             ? "the levels are not coupled; plain sampling with --tolerance and --check-step would "
               "cost less"
             : "";
}

class Rounds {
 public:
  explicit Rounds(const Plan& plan) : plan_(plan), goals_(plan.methods.leader().goals(plan)) {}

  bool run(Driver& driver) const {
    if (spans_of(driver).empty()) {
      add_round(driver, std::vector(first_levels(plan_), first_paths));
    }
    bool has_told = false;
    while (true) {
      driver.run_to(spans_of(driver).back().end);
      const std::vector<double> done = paths_by_level(spans_of(driver));
      const Needs needs = needs_after(driver.totals(), done);
      const bool can_refine =
          done.size() < plan_.methods.leader().strata().size() && !needs.is_hopeless;
      std::vector<double> more(done.size());
      for (std::size_t level = 0; level < done.size() && !needs.is_urgent; ++level) {
        more[level] =
            std::clamp(needs.paths[level], done[level], max_growth * done[level]) - done[level];
      }
      if (std::ranges::max(more) == 0) {
        if (!needs.finer_level || !can_refine) {
          return !needs.finer_level && !needs.is_in_doubt;
        }
        more.push_back(first_paths);
      }
      // A run that the cap will end need not first spend minutes on getting there.
      if (path_steps(more) > long_round && !needs.is_urgent &&
          std::accumulate(needs.paths.begin(), needs.paths.end(), 0.0) >
              1.5 * static_cast<double>(plan_.sampling.paths)) {
        return false;
      }
      if (const double work = path_steps(needs.paths);
          work > long_round && !needs.waste.empty() && !std::exchange(has_told, true)) {
        driver.alert(fmt::format("--total-error needs at least {:.1e} path-steps, since {}", work,
                                 needs.waste));
      }
      if (!add_round(driver, more)) {
        return false;
      }
    }
  }

 private:
  [[nodiscard]] std::vector<StratumSpan> spans_of(const Driver& driver) const {
    return plan_.methods.leader().spans(driver.progress());
  }

  [[nodiscard]] double path_steps(const std::vector<double>& paths) const {
    double sum = 0;
    for (std::size_t level = 0; level < paths.size(); ++level) {
      sum += paths[level] * cost(level);
    }
    return sum * static_cast<double>(plan_.grid.steps * plan_.scenarios());
  }

  static std::vector<double> paths_by_level(const std::vector<StratumSpan>& level_spans) {
    std::vector<double> paths;
    std::uint64_t first = 0;
    for (const auto& [end, level] : level_spans) {
      paths.resize(std::max<std::size_t>(paths.size(), level + 1));
      paths[level] += static_cast<double>(end - std::exchange(first, end));
    }
    return paths;
  }

  [[nodiscard]] Needs needs_after(const Totals& totals, const std::vector<double>& done) const {
    const Estimates estimates(plan_, totals);
    Needs needs{std::vector<double>(done.size())};
    for (std::size_t scenario = 0; scenario < plan_.scenarios(); ++scenario) {
      for (const Goal& goal : goals_) {
        const StepLevels levels(plan_, estimates, done.size(), scenario, goal.column);
        if (!std::isfinite(levels.std_error())) {
          return {.paths = needs.paths, .is_urgent = true, .is_in_doubt = true};
        }
        // A mean that is still lost in its noise is taken to be as large as that.
        const double error = goal.for_mean(std::max(std::abs(levels.mean()), levels.std_error()));
        Needs own{std::vector<double>(done.size())};
        add_needs_of_noise(levels, error, own);
        add_needs_of_bias(plan_, levels, error, own);
        // Failed paths do not count.
        for (std::size_t level = 0; level < done.size(); ++level) {
          needs.paths[level] = std::max(
              needs.paths[level], own.paths[level] * (done[level] / levels.all()[level].count));
        }
        needs.finer_level |= own.finer_level;
        needs.is_urgent |= own.is_urgent;
        needs.is_hopeless |= own.is_hopeless;
        // A path that fails at one of its two step sizes takes its correction with it.
        needs.is_in_doubt |= levels.all()[0].has_few_hits() ||
                             !std::ranges::equal(levels.all(), done, {}, &StepLevel::count);
        needs.waste = needs.waste.empty() ? cause_of_waste(levels) : needs.waste;
      }
    }
    return needs;
  }

  // Adds whole leaves. False if the cap on the paths has no room for them.
  bool add_round(Driver& driver, const std::vector<double>& more) const {
    const auto leaf = static_cast<double>(plan_.sampling.leaf());
    std::vector<StratumSpan> spans = spans_of(driver);
    std::uint64_t end = spans.empty() ? 0 : spans.back().end;
    for (std::size_t level = 0; level < more.size(); ++level) {
      if (more[level] > 0) {
        end += static_cast<std::uint64_t>(leaf * std::ceil(more[level] / leaf));
        spans.push_back({end, level});
      }
    }
    if (end > plan_.sampling.paths || spans.size() > max_level_spans) {
      return false;
    }
    driver.sections()[level_spans_tag] = pack(spans);
    return true;
  }

  const Plan& plan_;
  std::vector<Goal> goals_;
};

}  // namespace

void check_first_round(const Plan& plan) {
  if (const auto least = first_levels(plan) * static_cast<std::uint64_t>(first_paths);
      plan.sampling.paths < least) {
    refuse("--paths is the cap of --total-error, whose first round alone takes {}",
           counted(least, "path"));
  }
}

bool Multilevel::drive(const Plan& plan, Driver& driver) const { return Rounds(plan).run(driver); }

}  // namespace manypaths
