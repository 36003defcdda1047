#include "device/jobs.hpp"

#include <cmath>

#include "device/backend.hpp"

namespace manypaths {
namespace {

const void* rows_on(const Simulation& simulation, const void* constants, std::uint64_t rows) {
  return static_cast<const ConstantsPiece*>(constants) + rows * simulation.pieces_per_row();
}

template <class Item>
void move_on(Item*& array, std::uint64_t entries) {
  array += array != nullptr ? entries : 0;
}

}  // namespace

std::uint64_t cpu_features(const Simulation& variant) {
  return (variant.generator == Generator::fast ? MP_FEATURE_FAST_NOISE : 0) |
         (variant.calendar.empty() ? 0 : MP_FEATURE_CALENDAR);
}

std::vector<double> bridge_weights(const Simulation& simulation) {
  if (simulation.calendar.step_sizes().size() < 2) {
    return {};
  }
  const Bridge bridge = bridge_of(simulation);
  std::vector<double> weights;
  std::vector<double> block_times{0};
  auto segment = simulation.calendar.segments().begin();
  for (std::uint64_t step = 0; step < bridge.steps; ++step) {
    segment += segment[1].first_step == step << simulation.level ? 1 : 0;
    const double dt = std::ldexp(segment->dt, static_cast<int>(simulation.level));
    weights.push_back(std::sqrt(dt));
    block_times.resize(step / bridge.block_steps + 2, double{block_times.back()});
    block_times.back() += dt;
  }
  weights.insert(weights.end(), block_times.begin(), block_times.end());
  return weights;
}

Bridge bridge_of(const Simulation& simulation) {
  return {simulation.seed, simulation.steps >> simulation.level,
          simulation.plugin.table().normals_per_step, simulation.mirror() != 0};
}

mp_job blank_job(const Simulation& simulation, std::uint64_t features, const void* constants) {
  mp_job job{};
  job.features = features;
  job.start = simulation.initial ? MP_START_LOADED : MP_START_INIT;
  job.seed = simulation.seed;

  job.first_step = simulation.first_step;
  job.end_step = simulation.last_step();
  job.last_step = simulation.last_step();
  job.dt = simulation.dt;
  job.constants = constants;
  job.host_constants = simulation.constants.data();
  job.scenarios = simulation.scenarios.rows;
  job.scenario_path_step = simulation.independent ? independent_path_step : 0;
  job.scenario_rows = simulation.rows_per_scenario();
  job.replicates = simulation.replicates;
  job.observe_every = simulation.observe_every;
  job.mirror = simulation.mirror();
  job.level = simulation.level;
  job.block_steps =
      simulation.generator == Generator::sobol ? bridge_of(simulation).block_steps : 0;
  return job;
}

mp_job batch_job(const Simulation& simulation, mp_job blank, Range batch) {
  blank.first_path = simulation.first_path + batch.first;
  blank.paths = batch.count;
  const std::uint64_t rows = simulation.path_parameters ? blank.first_path / blank.replicates : 0;
  blank.constants = rows_on(simulation, blank.constants, rows);
  blank.host_constants = rows_on(simulation, blank.host_constants, rows);
  return blank;
}

mp_job part_of(const Simulation& simulation, mp_job job, std::uint64_t scenario,
               std::uint64_t first, std::uint64_t count) {
  const std::uint64_t entries = scenario * job.scenario_stride + first;
  const std::uint64_t rows =
      scenario * job.scenario_rows + (simulation.path_parameters ? first / job.replicates : 0);
  job.constants = rows_on(simulation, job.constants, rows);
  job.host_constants = rows_on(simulation, job.host_constants, rows);
  job.first_path += scenario * job.scenario_path_step + first;
  job.paths = count;
  job.scenarios = 1;
  move_on(job.tallies.words, scenario * MP_TALLY_GROUPS * 2 * job.tallies.sums);
  move_on(job.exercise_rule, scenario * job.rule_numbers);
  move_on(job.state, entries);
  move_on(job.outputs, entries);
  move_on(job.status, entries);
  move_on(job.steps_taken, entries);
  move_on(job.observed_outputs, entries);
  move_on(job.observed_state, entries);
  move_on(job.tape, entries);
  return job;
}

std::uint64_t entries_of(const mp_job& job) {
  return (job.scenarios - 1) * job.scenario_stride + job.paths;
}

std::uint64_t inner_times(const mp_job& job) {
  return job.observe_every == 0 || job.end_step == job.first_step
             ? 0
             : (job.end_step - 1) / job.observe_every - job.first_step / job.observe_every;
}

}  // namespace manypaths
