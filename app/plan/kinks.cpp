#include "plan/kinks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/thread_pool.hpp"
#include "design/preparer.hpp"
#include "exec/path_sample.hpp"
#include "plan/targets.hpp"
#include "stats/reduce.hpp"
#include "stats/summary.hpp"

namespace manypaths {
namespace {

// Trial paths at five evenly spaced points, from the parameter moved down to the parameter moved
// up.
using Samples = std::array<std::vector<SampledPath>, 5>;
using Weights = std::array<double, 5>;

// These give the change over the whole span at the slope in its middle. The one-sided ones are of
// second order, so for a smooth mean all three agree, however curved it is.
constexpr Weights central{-1, 0, 0, 0, 1};
constexpr Weights forward_less_central{1, 0, -6, 8, -3};
constexpr Weights backward_less_central{3, -8, 6, 0, -1};

// These give the second difference over the whole span, and its excess over four times that over
// half of it. For a smooth mean, the excess is of fourth order.
constexpr Weights second{1, 0, -2, 0, 1};
constexpr Weights second_less_narrow{1, -4, 6, -4, 1};

Summary combine(const Samples& samples, std::size_t column, const Weights& weights) {
  std::vector<double> values(samples[0].size());
  for (std::size_t path = 0; path < values.size(); ++path) {
    for (std::size_t point = 0; point < weights.size(); ++point) {
      values[path] +=
          weights[point] * (samples[point][path].values[column] - samples[2][path].values[column]);
    }
  }
  const Moments moments = reduce_leaf({.a = values.data()}, 0, values.size());
  return summarise(moments, moments);
}

// The gap must be beyond the trial's own noise, and large enough to matter: over 5% of the
// difference, and over the standard error of 10,000 paths. The run's own count plays no part, since
// it can be extended.
bool disagree(const Samples& samples, std::size_t column, bool is_second) {
  const Summary difference = combine(samples, column, is_second ? second : central);
  double rounding = 0;
  for (const SampledPath& path : samples[2]) {
    rounding = std::fmax(rounding, 1e-9 * std::abs(path.values[column]));
  }
  const double tolerable =
      std::max({0.05 * std::abs(difference.mean), rounding, 0.01 * std::sqrt(difference.variance)});
  return std::ranges::any_of(is_second ? std::vector{second_less_narrow}
                                       : std::vector{forward_less_central, backward_less_central},
                             [&](const Weights& weights) {
                               const Summary gap = combine(samples, column, weights);
                               return std::abs(gap.mean) > std::max(tolerable, 4.5 * gap.std_error);
                             });
}

// Whether moving the parameter changes any number by more than this share of itself.
bool moves_beyond_rounding(const Samples& samples, double share) {
  return !std::ranges::equal(
      samples.front(), samples.back(), [&](const SampledPath& down, const SampledPath& up) {
        return std::ranges::equal(down.values, up.values, [&](double a, double b) {
          return std::abs(a - b) <= share * std::abs(a);
        });
      });
}

// Nothing if the model refuses a value between two that it takes.
std::optional<Samples> sample_difference(const Simulation& simulation, std::size_t scenario,
                                         const std::string& name, std::uint64_t paths) {
  const std::array<Parameters, 2> ends = ends_of_difference(simulation, scenario, name);
  const Preparer prepare(simulation, simulation.plugin);
  Samples samples;
  try {
    ThreadPool(simulation.plugin.stack_bytes())
        .share_out(
            available_cores(), samples.size(), [&](std::size_t /*thread*/, std::uint64_t point) {
              Simulation trial =
                  trial_of(simulation, 1, paths, std::min(simulation.steps, most_trial_steps));
              trial.constants =
                  prepare(interpolate(ends[0], ends[1], static_cast<double>(point) / 4));
              samples[point] = sample_paths(trial, one_core()).paths;
            });
  } catch (const InputError&) {
    return std::nullopt;
  }
  return samples;
}

void note_disagreement(Simulation& simulation, const std::string& name, bool is_second,
                       const std::vector<std::size_t>& scenarios, std::uint64_t paths) {
  std::vector<bool> marks(simulation.columns.size());
  for (const std::size_t scenario : scenarios) {
    const std::optional<Samples> samples = sample_difference(simulation, scenario, name, paths);
    for (std::size_t column = 0; column < marks.size(); ++column) {
      marks[column] = marks[column] || !samples || disagree(*samples, column, is_second);
    }
  }
  std::vector<std::string> outputs;
  for (std::size_t column = 0; column < marks.size(); ++column) {
    if (marks[column]) {
      outputs.push_back(simulation.columns[column].name);
    }
  }
  if (!outputs.empty()) {
    simulation.notes.warn(
        "difference_biased",
        fmt::format("the {} differences by {} disagree for {}, so a kink or a jump lies "
                    "within the move and the derivative is biased; take a smaller --bump",
                    is_second ? "wide and narrow second" : "one-sided", name, first_few(outputs)),
        outputs);
  }
}

// A parameter that is 0 but for rounding, such as 1e-17, is moved by next to nothing. One that is
// tiny in its own units moves the outputs all the same.
void note_lost_move(Simulation& simulation, std::size_t index, bool is_second,
                    std::uint64_t paths) {
  const std::string name = simulation.moved_parameters()[index];
  const std::size_t scenarios = simulation.scenarios.rows;
  const auto spans = std::span(simulation.difference_spans).subspan(index * scenarios, scenarios);
  const auto least = std::ranges::min_element(spans);
  if (*least > (is_second ? 1e-4 : 1e-9)) {
    return;
  }
  if (const auto samples = sample_difference(simulation, least - spans.begin(), name, paths);
      samples && !moves_beyond_rounding(*samples, is_second ? 1e-7 : 1e-12)) {
    simulation.notes.warn(
        "move_lost_in_rounding",
        fmt::format("the difference by {} spans only {:.2g}, which is lost in the outputs' "
                    "rounding; write 0 for a value that is meant as 0, or take a larger --bump",
                    name, *least),
        {name});
  }
}

}  // namespace

void note_kinks(Simulation& simulation) {
  const std::vector<std::string> moved = simulation.moved_parameters();
  if (moved.empty()) {
    return;
  }
  // A step that draws on demand takes some tens of times as long as another.
  const std::uint64_t path_steps = simulation.plugin.draws_on_demand() ? 1 << 18 : 1 << 22;
  const std::uint64_t all_paths = path_steps / moved.size() / simulation.steps;
  const std::vector<std::size_t> scenarios =
      spread_scenarios(simulation, std::clamp<std::uint64_t>(all_paths / 2048, 16, 256));
  const std::uint64_t paths = std::clamp<std::uint64_t>(all_paths / scenarios.size(), 128, 16384);
  for (std::size_t i = 0; i < moved.size(); ++i) {
    const bool is_second = moved.size() - i <= simulation.second_order.size();
    note_disagreement(simulation, moved[i], is_second, scenarios, paths);
    note_lost_move(simulation, i, is_second, paths);
  }
  if (scenarios.size() < simulation.scenarios.rows) {
    simulation.notes.note(
        "kink_search_incomplete",
        fmt::format(
            "only {} of the {} scenarios were searched for a kink within the move of a difference",
            scenarios.size(), simulation.scenarios.rows));
  }
}

}  // namespace manypaths
