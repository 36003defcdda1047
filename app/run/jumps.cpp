#include "run/jumps.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "run/legs.hpp"
#include "run/path_sample.hpp"

namespace manypaths {
namespace {

// Trial paths, as the parameters move from one end of their span, at 0, to the other, at 1.
class MovingTrial {
 public:
  explicit MovingTrial(const Simulation& simulation)
      : ends_(span_of_sensitivities(simulation, 0.1)),
        trial_(trial_of(simulation, 1, 0, std::min<std::uint64_t>(simulation.steps, 8192))) {}

  // Few enough to take a moment.
  [[nodiscard]] Range all_paths() const {
    return {0, std::clamp<std::uint64_t>((1 << 18) / trial_.steps, MP_TILE_LANES, 1024)};
  }

  std::vector<SampledPath> at(double position, Range paths) {
    Parameters parameters = ends_[0];
    for (std::size_t i = 0; i < parameters.values.size(); ++i) {
      parameters.values[i] += position * (ends_[1].values[i] - ends_[0].values[i]);
    }
    trial_.constants = prepare_constants(trial_.plugin, parameters, trial_.dt);
    trial_.first_path = paths.first;
    trial_.paths = paths.count;
    return sample_paths(trial_, one_core()).paths;
  }

 private:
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
  double share_of_range = 0;  // its bend, against all values of that output
};

// Of the few outputs that bend most, the path that does.
std::vector<Suspect> find_suspects(MovingTrial& trial, std::size_t columns) {
  const Range paths = trial.all_paths();
  const std::array samples{trial.at(0, paths), trial.at(0.5, paths), trial.at(1, paths)};
  std::vector<Suspect> suspects;
  for (std::size_t column = 0; column < columns; ++column) {
    Suspect worst{column};
    double low = mp::infinity;
    double high = -mp::infinity;
    for (std::uint64_t path = 0; path < paths.count; ++path) {
      const Triple values{samples[0][path].values[column], samples[1][path].values[column],
                          samples[2][path].values[column]};
      if (std::isfinite(bend(values))) {
        low = std::min(low, std::ranges::min(values));
        high = std::max(high, std::ranges::max(values));
        worst = bend(values) > bend(worst.values) ? Suspect{column, path, values} : worst;
      }
    }
    if (const double rounding = 1e-9 * std::max(-low, high);
        low < high && bend(worst.values) > rounding) {
      worst.share_of_range = bend(worst.values) / (high - low);
      suspects.push_back(worst);
    }
  }
  constexpr std::size_t most_suspects = 6;
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::share_of_range);
  suspects.resize(std::min(suspects.size(), most_suspects));
  return suspects;
}

// Keeps the half of the interval that bends most: the first, the last, or the one between.
bool has_jump(MovingTrial& trial, const Suspect& suspect) {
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
    if (!(bend(values) > bend(suspect.values) / 6)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void note_jumps(Simulation& simulation) {
  if (simulation.estimator.sensitivities.empty() || simulation.estimator.differences) {
    return;
  }
  MovingTrial trial(simulation);
  try {
    for (const Suspect& suspect : find_suspects(trial, simulation.columns.size())) {
      if (has_jump(trial, suspect)) {
        simulation.notes.push_back(jump_warning(simulation.columns[suspect.column].name));
      }
    }
  } catch (const InputError&) {
    return;  // the model's prepare refuses the moved parameters
  }
}

std::string jump_warning(const std::string& outputs) {
  return outputs +
         " jumps as the parameters move, which a pathwise derivative misses; use --differences";
}

}  // namespace manypaths
