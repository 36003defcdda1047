#include "plan/sampling_rules.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/bridge.hpp"
#include "run/pilot.hpp"
#include "run/trial.hpp"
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

Diagnostics try_controls(const Trial& trial, std::size_t scenario) {
  const Plan& plan = trial.plan();
  const std::uint64_t steps = std::min(plan.grid.steps, max_trial_steps);
  Plan small = pilot_of(
      plan, scenario, 1,
      std::min(plan.sampling.paths,
               std::clamp<std::uint64_t>((1 << 19) / plan.scenarios() / steps, 256, 1024)));
  small.grid.steps = steps;
  std::vector<SampledPath> paths = trial.sample(small).paths;
  Diagnostics notes;
  std::erase_if(paths, [](const SampledPath& path) { return path.status == MP_FAILED; });
  for (std::size_t output = 0; output < plan.outputs.columns.size(); ++output) {
    const std::vector<std::size_t> controls = plan.outputs.controls_of(output);
    std::vector<std::vector<double>> points(controls.empty() ? 0 : paths.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      for (const std::size_t control : controls) {
        points[i].push_back(paths[i].values[plan.outputs.controls[control].control]);
      }
      points[i].push_back(paths[i].values[output]);
    }
    if (const std::string& name = plan.outputs.columns[output].name;
        points.size() >= 128 && fits_nearly_all(points)) {
      notes.note(codes::near_exact_control,
                 fmt::format("the controls of {} match it on nearly every trial path, "
                             "so its error bar rests on the few others",
                             name),
                 {name});
    }
  }
  return notes;
}

void check_sobol(const Plan& plan) {
  const std::uint32_t slots = plan.model.plugin.table().normals_per_step;
  if ((slots == 0 && plan.inputs.drawn.empty()) || slots > sobol_dimensions) {
    refuse("--generator sobol drives 1 to {} declared Brownian factors, and {} has {}",
           sobol_dimensions, plan.model.plugin.name(), slots);
  }
  if (plan.inputs.initial) {
    refuse(
        "--generator sobol cannot go with --initial: its bridge spans whole paths, and its "
        "replicates would not be independent of the given states");
  }
  if (plan.inputs.path_parameters) {
    refuse(
        "--generator sobol cannot go with --path-params: its replicates would share rows, and the "
        "error bar would miss the rows' own spread");
  }
  if (plan.grid.calendar.step_sizes().size() > 1 && plan.grid.steps > 1 << 20) {
    refuse("--generator sobol takes up to 2^20 uneven steps, and the run has {}",
           with_commas(plan.grid.steps));
  }
  if (!Range{0, sobol_paths}.holds({plan.sampling.first_path, plan.sampling.paths})) {
    refuse("--generator sobol has paths 0 to 2^37 - 1, and the run goes beyond them");
  }
}

}  // namespace

void check_estimator(const Plan& plan) {
  if (plan.noise.generator == Generator::sobol) {
    check_sobol(plan);
  }
  if (plan.noise.generator == Generator::curand &&
      (plan.noise.antithetic || plan.outputs.check_step)) {
    refuse(
        "--generator curand gives every path cuRAND's own normals, which {} would have to change; "
        "use philox",
        plan.noise.antithetic ? "--antithetic" : "--check-step");
  }
  if (plan.noise.antithetic && !plan.model.is_random) {
    refuse("--antithetic mirrors random numbers, and {} draws none", plan.model.plugin.name());
  }
  if (plan.noise.antithetic && plan.inputs.path_parameters && plan.sampling.replicates % 2 != 0) {
    refuse(
        "--antithetic needs both paths of a pair in one row of --path-params; make --replicates "
        "even");
  }
  if (plan.inputs.initial && plan.outputs.check_step) {
    refuse(
        "--check-step cannot go with --initial: the given states were not made at both step sizes");
  }
}

void check_control_means(const Trial& trial) {
  const Plan& plan = trial.plan();
  const auto has_one_mean = [](const ControlVariate& control) { return control.means.size() == 1; };
  const std::size_t scenarios = plan.scenarios();
  if (scenarios == 1 || std::ranges::none_of(plan.outputs.controls, has_one_mean)) {
    return;
  }
  constexpr std::uint64_t paths = MP_TILE_LANES;
  const std::uint64_t steps =
      std::clamp<std::uint64_t>((1 << 21) / paths / scenarios, 1, plan.grid.steps);
  const auto compare = [&](const BatchResult& batch) {
    const PathBlock& block = batch.block;
    for (const ControlVariate& control : plan.outputs.controls) {
      const double* first = block.columns[control.control];
      for (std::size_t scenario = 1; has_one_mean(control) && scenario < scenarios; ++scenario) {
        if (!std::ranges::equal(std::span(first, paths),
                                std::span(first + scenario * block.scenario_stride, paths), {},
                                mp::detail::to_bits, mp::detail::to_bits)) {
          const std::string& name = plan.outputs.columns[control.control].name;
          refuse(
              "--control: {0} differs between the scenarios, so one mean may not hold for all; "
              "give one for each, as {0}:A,B,...",
              name);
        }
      }
    }
  };
  trial.recall("control means " + join(control_texts(plan)), [&] {
    trial.run(trial.from_init(scenarios, paths, steps), compare);
    return true;
  });
}

Diagnostics find_near_exact_controls(const Trial& trial) {
  const Plan& plan = trial.plan();
  if (plan.outputs.controls.empty()) {
    return {};
  }
  return trial.recall(
      "near-exact controls " + join(control_texts(plan)) + trial.noise_and_paths(), [&] {
        std::vector<Diagnostics> found(plan.scenarios());
        trial.share(found.size(),
                    [&](std::size_t scenario) { found[scenario] = try_controls(trial, scenario); });
        Diagnostics notes;
        for (const Diagnostics& own : found) {
          notes.add(own);
        }
        return notes;
      });
}

}  // namespace manypaths
