#include "plan/jumps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "design/preparer.hpp"
#include "exec/path_sample.hpp"
#include "plan/targets.hpp"
#include "stats/doubts.hpp"
#include "stats/statistic.hpp"

namespace manypaths {
namespace {

// Trial paths, as the parameters move from one end of their span, at 0, to the other, at 1.
class MovingTrial {
 public:
  MovingTrial(const Simulation& simulation, std::size_t scenario, double span, std::uint64_t steps)
      : tables_(simulation.table_sensitivities),
        span_(span),
        prepare_(simulation, simulation.plugin),
        ends_(span_of_sensitivities(simulation, scenario, span)),
        trial_(trial_of(simulation, 1, 0, steps)) {}

  // Few enough to take a moment.
  [[nodiscard]] Range all_paths() const {
    return {0, std::clamp<std::uint64_t>((1 << 18) / trial_.steps, MP_TILE_LANES, 1024)};
  }

  [[nodiscard]] std::vector<SampledPath> at(double position, Range paths) const {
    Simulation moved = trial_;
    moved.constants = prepare_(interpolate(ends_[0], ends_[1], position));
    for (NamedTable& named : moved.tables) {
      if (std::ranges::count(tables_, named.name) > 0) {
        named.table = named.table.moved(span_ * (position - 0.5));
      }
    }
    moved.first_path = paths.first;
    moved.paths = paths.count;
    return sample_paths(moved, one_core()).paths;
  }

 private:
  std::vector<std::string> tables_;  // that move too
  double span_;
  Preparer prepare_;
  std::array<Parameters, 2> ends_;
  Simulation trial_;
};

// One output of one path, at the start, middle and end of an interval.
using Triple = std::array<double, 3>;

// As the interval halves, this falls to a quarter where the output is smooth, and to a half at a
// kink. At a jump it stays.
double bend(const Triple& values) { return std::abs(values[0] - 2 * values[1] + values[2]); }

struct Suspect {
  std::size_t column = 0;
  std::uint64_t path = 0;
  Triple values{};
  double negligible = 0;  // a bend below this is no jump
};

// Of each output that bends by more than rounding, the path that bends most.
std::vector<Suspect> find_suspects(const MovingTrial& trial, std::size_t columns) {
  const Range paths = trial.all_paths();
  const std::array samples{trial.at(0, paths), trial.at(0.5, paths), trial.at(1, paths)};
  std::vector<Suspect> suspects;
  for (std::size_t column = 0; column < columns; ++column) {
    Suspect worst{column};
    double largest = 0;
    for (std::uint64_t path = 0; path < paths.count; ++path) {
      const Triple values{samples[0][path].values[column], samples[1][path].values[column],
                          samples[2][path].values[column]};
      if (std::isfinite(bend(values))) {
        largest = std::max(largest, std::abs(values[1]));
        worst = bend(values) > bend(worst.values) ? Suspect{column, path, values} : worst;
      }
    }
    // An output may be a staircase, with a small jump for each step.
    worst.negligible = std::max(1e-9 * largest, 1e-5 * bend(worst.values));
    if (bend(worst.values) > worst.negligible) {
      suspects.push_back(worst);
    }
  }
  return suspects;
}

// Keeps the half of the interval that bends most: the first, the last, or the one between.
bool has_jump(const MovingTrial& trial, const Suspect& suspect) {
  const auto value_at = [&](double position) {
    return trial.at(position, {suspect.path, 1})[0].values[suspect.column];
  };
  constexpr int halvings = 32;
  Triple values = suspect.values;
  double start = 0;
  for (int level = 0; level < halvings; ++level) {
    const double quarter = std::ldexp(0.25, -level);
    const double early = value_at(start + quarter);
    const double late = value_at(start + 3 * quarter);
    const std::array<Triple, 3> halves{
        {{values[0], early, values[1]}, {early, values[1], late}, {values[1], late, values[2]}}};
    const auto index = std::ranges::max_element(halves, {}, bend) - halves.begin();
    start += quarter * static_cast<double>(index);
    values = halves[index];
    if (!(bend(values) > suspect.negligible)) {
      return false;
    }
  }
  return true;
}

// Sets a flag for each column that jumps. False if the model's prepare refuses the moved
// parameters.
bool mark_jumps(const Simulation& simulation, std::size_t scenario, double span,
                std::uint64_t steps, std::span<std::uint8_t> jumps) {
  const MovingTrial trial(simulation, scenario, span, steps);
  try {
    const std::vector<Suspect> suspects = find_suspects(trial, simulation.columns.size());
    ThreadPool(simulation.plugin.stack_bytes())
        .share_out(available_cores(), suspects.size(),
                   [&](std::size_t /*thread*/, std::uint64_t i) {
                     std::uint8_t& known = jumps[suspects[i].column];
                     known = known != 0 || has_jump(trial, suspects[i]) ? 1 : 0;
                   });
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// The last step, and a few of the observations at which derivatives are taken too.
std::set<std::uint64_t> steps_to_search(const Simulation& simulation) {
  std::set steps{std::min(simulation.steps, most_trial_steps)};
  for (const std::size_t time :
       spread_evenly(simulation.time_sensitivities ? simulation.times() : 0, 6)) {
    steps.insert(std::min(simulation.step_at(time), most_trial_steps));
  }
  steps.erase(0);
  return steps;
}

}  // namespace

void note_jumps(Simulation& simulation) {
  if ((simulation.sensitivities.empty() && simulation.table_sensitivities.empty()) ||
      simulation.differences) {
    return;
  }
  std::vector<std::uint8_t> jumps(simulation.columns.size());
  bool all_searched = true;
  for (const std::size_t scenario : spread_scenarios(simulation, 3)) {
    for (const std::uint64_t steps : steps_to_search(simulation)) {
      all_searched &= std::ranges::any_of(std::array{0.1, 0.01, 0.001}, [&](double span) {
        return mark_jumps(simulation, scenario, span, steps, jumps);
      });
    }
  }
  std::vector<std::string> names;
  for (std::size_t column = 0; column < jumps.size(); ++column) {
    if (jumps[column] != 0) {
      names.push_back(simulation.columns[column].name);
    }
  }
  if (!names.empty()) {
    simulation.notes.warn(codes::output_jumps, jump_warning(join(names)), names);
  }
  if (simulation.steps > most_trial_steps) {
    simulation.notes.warn("jump_search_incomplete",
                          fmt::format("only the first {} steps were searched for jumps, which a "
                                      "pathwise derivative would miss; compare with --differences",
                                      most_trial_steps));
  }
  if (!all_searched) {
    simulation.notes.warn(
        "jump_search_incomplete",
        "the model refused the trial that looks for jumps, which a pathwise derivative would miss");
  }
}

}  // namespace manypaths
