#include "plan/sampling_rules.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/bridge.hpp"
#include "exec/engine.hpp"
#include "exec/path_sample.hpp"
#include "exec/pilot.hpp"
#include "stats/regression.hpp"

namespace manypaths {
namespace {

// Each point has the controls' values and then the output's. Returns the squared residuals of their
// least-squares fit.
std::vector<double> squared_residuals(std::vector<std::vector<double>> points) {
  const std::size_t width = points[0].size();
  for (std::size_t k = 0; k < width; ++k) {
    double mean = 0;
    for (const std::vector<double>& point : points) {
      mean += point[k] / static_cast<double>(points.size());
    }
    for (std::vector<double>& point : points) {
      point[k] -= mean;
    }
  }
  std::vector squares(width, std::vector<double>(width));
  for (const std::vector<double>& point : points) {
    for (std::size_t i = 0; i < width * width; ++i) {
      squares[i / width][i % width] += point[i / width] * point[i % width];
    }
  }
  const Regression fit =
      regress(squares, std::vector<double>(width - 1), static_cast<double>(points.size()));
  std::vector<double> residuals;
  for (const std::vector<double>& point : points) {
    const double residual =
        point.back() -
        std::inner_product(fit.coefficients.begin(), fit.coefficients.end(), point.begin(), 0.0);
    residuals.push_back(residual * residual);
  }
  return residuals;
}

// Whether dropping the worst 3% of the points, in a few rounds, leaves next to no residual.
bool fits_nearly_all(std::vector<std::vector<double>> points) {
  const auto sum_of = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  double spread = 0;
  for (const std::vector<double>& point : points) {
    spread += (point.back() - points[0].back()) * (point.back() - points[0].back());
  }
  const double at_first = sum_of(squared_residuals(points));
  const std::size_t each_round = points.size() / 128;
  for (int round = 0; round < 4; ++round) {
    std::vector<double> residuals = squared_residuals(points);
    for (std::size_t i = 0; i < each_round; ++i) {
      const auto worst = std::ranges::max_element(residuals);
      points.erase(points.begin() + (worst - residuals.begin()));
      residuals.erase(worst);
    }
  }
  return spread > 0 &&
         sum_of(squared_residuals(points)) <= std::max(at_first / 100, 1e-20 * spread);
}

void check_sobol(const Simulation& simulation) {
  const std::uint32_t slots = simulation.plugin.table().normals_per_step;
  if (slots == 0 || slots > sobol_dimensions) {
    refuse("--generator sobol drives 1 to {} declared Brownian factors, and {} has {}",
           sobol_dimensions, simulation.plugin.name(), slots);
  }
  if (simulation.initial) {
    refuse(
        "--generator sobol cannot go with --initial: its bridge spans whole paths, and its "
        "replicates would not be independent of the given states");
  }
  if (simulation.path_parameters) {
    refuse(
        "--generator sobol cannot go with --path-params: its replicates would share rows, and the "
        "error bar would miss the rows' own spread");
  }
  if (simulation.calendar.step_sizes().size() > 1 && simulation.steps > 1 << 20) {
    refuse("--generator sobol takes up to 2^20 uneven steps, and the run has {}",
           with_commas(simulation.steps));
  }
  if (!Range{0, sobol_paths}.holds({simulation.first_path, simulation.paths})) {
    refuse("--generator sobol has paths 0 to 2^37 - 1, and the run goes beyond them");
  }
}

}  // namespace

void check_estimator(const Simulation& simulation) {
  if (simulation.generator == Generator::sobol) {
    check_sobol(simulation);
  }
  if (simulation.generator == Generator::curand &&
      (simulation.antithetic || simulation.check_step)) {
    refuse(
        "--generator curand gives every path cuRAND's own normals, which {} would have to change; "
        "use philox",
        simulation.antithetic ? "--antithetic" : "--check-step");
  }
  if (simulation.plugin.is_single() && !simulation.sensitivities.empty() &&
      simulation.bump < 1e-3) {
    refuse(
        "--bump is {}, and float32 would lose so small a move in its rounding; take at least "
        "0.001, or --precision double",
        simulation.bump);
  }
  if (simulation.plugin.is_single() && !simulation.second_order.empty()) {
    refuse(
        "float32 would lose the differences of --second-order in its rounding; use --precision "
        "double");
  }
  if (simulation.is_multilevel() && simulation.plugin.offers(MP_CALL_EXERCISE)) {
    refuse(
        "--total-error cannot go with early exercise, whose rule has a bias of its own; use "
        "--check-step");
  }
  if (simulation.antithetic && !simulation.is_random) {
    refuse("--antithetic mirrors random numbers, and {} draws none", simulation.plugin.name());
  }
  if (simulation.antithetic && simulation.path_parameters && simulation.replicates % 2 != 0) {
    refuse(
        "--antithetic needs both paths of a pair in one row of --path-params; make --replicates "
        "even");
  }
  if (simulation.initial &&
      !(simulation.sensitivities.empty() && simulation.second_order.empty())) {
    refuse(
        "--sensitivity cannot go with --initial: how the given states depend on the parameters is "
        "not known");
  }
  if (simulation.initial && simulation.check_step) {
    refuse(
        "--check-step cannot go with --initial: the given states were not made at both step sizes");
  }
}

void note_uncoupled_draws(Simulation& simulation) {
  const Plugin& plugin = simulation.plugin;
  if (simulation.is_multilevel() &&
      (plugin.draws_on_demand() || plugin.table().uniforms_per_step > 0)) {
    simulation.notes.warn(
        codes::levels_uncoupled,
        "the model draws uniforms or on demand, and the two step sizes of a level share only "
        "Brownian increments; the result holds, but may cost more than plain sampling");
  }
}

void check_control_means(const Simulation& simulation) {
  const auto has_one_mean = [](const ControlVariate& control) { return control.means.size() == 1; };
  const std::size_t scenarios = simulation.scenarios.rows;
  if (scenarios == 1 || std::ranges::none_of(simulation.controls, has_one_mean)) {
    return;
  }
  constexpr std::uint64_t paths = MP_TILE_LANES;
  const std::uint64_t steps =
      std::clamp<std::uint64_t>((1 << 21) / paths / scenarios, 1, simulation.steps);
  const Simulation trial = trial_of(simulation, scenarios, paths, steps);
  Engine(trial, one_core()).run_in_turn({0, paths}, [&](const PathBlock& block) {
    for (const ControlVariate& control : simulation.controls) {
      const double* first = block.columns[control.control];
      for (std::size_t scenario = 1; has_one_mean(control) && scenario < scenarios; ++scenario) {
        if (!std::ranges::equal(std::span(first, paths),
                                std::span(first + scenario * block.scenario_stride, paths), {},
                                mp::detail::to_bits, mp::detail::to_bits)) {
          const std::string& name = simulation.columns[control.control].name;
          refuse(
              "--control: {0} differs between the scenarios, so one mean may not hold for all; "
              "give one for each, as {0}:A,B,...",
              name);
        }
      }
    }
  });
}

void note_near_exact_controls(Simulation& simulation) {
  if (simulation.controls.empty()) {
    return;
  }
  const std::size_t scenarios = simulation.scenarios.rows;
  const std::uint64_t steps = std::min(simulation.steps, most_trial_steps);
  for (std::size_t scenario = 0; scenario < scenarios; ++scenario) {
    Simulation trial =
        pilot_of(simulation, scenario, 1,
                 std::min(simulation.paths,
                          std::clamp<std::uint64_t>((1 << 19) / scenarios / steps, 256, 1024)));
    trial.steps = steps;
    std::vector<SampledPath> paths = sample_paths(trial, one_core()).paths;
    std::erase_if(paths, [](const SampledPath& path) { return path.status == MP_FAILED; });
    for (std::size_t output = 0; output < simulation.columns.size(); ++output) {
      const std::vector<std::size_t> controls = simulation.controls_of(output);
      std::vector<std::vector<double>> points(controls.empty() ? 0 : paths.size());
      for (std::size_t i = 0; i < points.size(); ++i) {
        for (const std::size_t control : controls) {
          points[i].push_back(paths[i].values[simulation.controls[control].control]);
        }
        points[i].push_back(paths[i].values[output]);
      }
      if (const std::string& name = simulation.columns[output].name;
          points.size() >= 128 && fits_nearly_all(points)) {
        simulation.notes.note(codes::near_exact_control,
                              fmt::format("the controls of {} match it on nearly every trial path, "
                                          "so its error bar rests on the few others",
                                          name),
                              {name});
      }
    }
  }
}

}  // namespace manypaths
