#include "run/estimator_rules.hpp"

#include <algorithm>

#include "backend/bridge.hpp"
#include "backend/engine.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "run/path_sample.hpp"

namespace manypaths {
namespace {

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
  if (!Range{0, sobol_paths}.holds({simulation.first_path, simulation.paths})) {
    refuse("--generator sobol has paths 0 to 2^37 - 1, and the run goes beyond them");
  }
}

}  // namespace

void check_estimator(const Simulation& simulation) {
  const Estimator& estimator = simulation.estimator;
  const mp_plugin& table = simulation.plugin.table();
  if (simulation.generator == Generator::sobol) {
    check_sobol(simulation);
  }
  if (simulation.generator == Generator::curand &&
      (estimator.antithetic || estimator.checks_step)) {
    refuse(
        "--generator curand gives every path cuRAND's own normals, which {} would have to change; "
        "use philox",
        estimator.antithetic ? "--antithetic" : "--check-step");
  }
  if (estimator.antithetic && table.normals_per_step + table.uniforms_per_step == 0 &&
      !simulation.plugin.draws_on_demand()) {
    refuse("--antithetic mirrors random numbers, and {} draws none", simulation.plugin.name());
  }
  if (estimator.antithetic && simulation.path_parameters && simulation.replicates % 2 != 0) {
    refuse(
        "--antithetic needs both paths of a pair in one row of --path-params; make --replicates "
        "even");
  }
  if (simulation.initial && !estimator.sensitivities.empty()) {
    refuse(
        "--sensitivity cannot go with --initial: how the given states depend on the parameters is "
        "not known");
  }
  if (simulation.initial && estimator.checks_step) {
    refuse(
        "--check-step cannot go with --initial: the given states were not made at both step sizes");
  }
}

void check_control_means(const Simulation& simulation) {
  const auto has_one_mean = [](const ControlVariate& control) { return control.means.size() == 1; };
  const std::size_t scenarios = simulation.scenarios.rows;
  if (scenarios == 1 || std::ranges::none_of(simulation.estimator.controls, has_one_mean)) {
    return;
  }
  constexpr std::uint64_t paths = MP_TILE_LANES;
  const std::uint64_t steps =
      std::clamp<std::uint64_t>((1 << 21) / paths / scenarios, 1, simulation.steps);
  const Simulation trial = trial_of(simulation, scenarios, paths, steps);
  Engine(trial, one_core()).run_in_turn({0, paths}, [&](const PathBlock& block) {
    for (const ControlVariate& control : simulation.estimator.controls) {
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

}  // namespace manypaths
