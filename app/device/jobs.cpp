#include "device/jobs.hpp"

#include <cmath>

#include "device/backend.hpp"

namespace manypaths {
namespace {

const void* rows_on(const PathProgram& program, const void* constants, std::uint64_t rows) {
  return static_cast<const ConstantsPiece*>(constants) + rows * program.pieces_per_row();
}

template <class Item>
void move_on(Item*& array, std::uint64_t entries) {
  array += array != nullptr ? entries : 0;
}

}  // namespace

std::uint64_t cpu_features(const PathProgram& program) {
  return (program.noise.generator == Generator::fast ? MP_FEATURE_FAST_NOISE : 0) |
         (program.grid.calendar.empty() ? 0 : MP_FEATURE_CALENDAR);
}

std::vector<double> bridge_weights(const PathProgram& program) {
  if (program.grid.calendar.step_sizes().size() < 2) {
    return {};
  }
  const Bridge bridge = bridge_of(program);
  std::vector<double> weights;
  std::vector<double> block_times{0};
  auto segment = program.grid.calendar.segments().begin();
  for (std::uint64_t step = 0; step < bridge.steps; ++step) {
    segment += segment[1].first_step == step << program.refinement ? 1 : 0;
    const double dt = std::ldexp(segment->dt, static_cast<int>(program.refinement));
    weights.push_back(std::sqrt(dt));
    block_times.resize(step / bridge.block_steps + 2, double{block_times.back()});
    block_times.back() += dt;
  }
  weights.insert(weights.end(), block_times.begin(), block_times.end());
  return weights;
}

Bridge bridge_of(const PathProgram& program) {
  return {program.noise.seed, program.grid.steps >> program.refinement,
          program.plugin.table().normals_per_step, program.noise.mirror() != 0,
          program.first_sobol_dimension};
}

std::vector<std::uint32_t> bridge_directions(const PathProgram& program) {
  const Bridge bridge = bridge_of(program);
  const std::vector<std::uint32_t> all =
      sobol_directions(program.first_sobol_dimension + bridge.sobol_nodes * bridge.slots);
  return {all.begin() + std::ptrdiff_t{program.first_sobol_dimension} * sobol_bits, all.end()};
}

mp_job blank_job(const PathProgram& program, std::uint64_t features, const void* constants) {
  mp_job job{};
  job.features = features;
  job.start = program.initial ? MP_START_LOADED : MP_START_INIT;
  job.seed = program.noise.seed;

  job.first_step = program.grid.first_step;
  job.end_step = program.grid.last_step();
  job.last_step = program.grid.last_step();
  job.dt = program.grid.dt;
  job.constants = constants;
  job.host_constants = program.constants->data();
  job.scenarios = program.scenarios;
  job.scenario_path_step = program.noise.independent ? independent_path_step : 0;
  job.scenario_rows = program.rows_per_scenario;
  job.replicates = program.replicates;
  job.row_bytes = program.has_path_rows ? program.pieces_per_row() * sizeof(ConstantsPiece) : 0;
  job.observe_every = program.grid.observe_every;
  job.mirror = program.noise.mirror();
  job.level = program.refinement;
  job.block_steps =
      program.noise.generator == Generator::sobol ? bridge_of(program).block_steps : 0;
  return job;
}

mp_job batch_job(const PathProgram& program, mp_job blank, Range batch) {
  blank.first_path = program.first_path + batch.first;
  blank.paths = batch.count;
  blank.row_first_path = blank.first_path - blank.first_path % blank.replicates;
  const std::uint64_t rows =
      program.has_path_rows && !program.constants_source ? blank.first_path / blank.replicates : 0;
  blank.constants = rows_on(program, blank.constants, rows);
  blank.host_constants = rows_on(program, blank.host_constants, rows);
  return blank;
}

mp_job part_of(const PathProgram& program, mp_job job, std::uint64_t scenario, std::uint64_t first,
               std::uint64_t count) {
  const std::uint64_t entries = scenario * job.scenario_stride + first;
  const std::uint64_t rows =
      scenario * job.scenario_rows + (program.has_path_rows ? first / job.replicates : 0);
  job.constants = rows_on(program, job.constants, rows);
  job.host_constants =
      rows_on(program, job.host_constants, program.constants_source ? scenario : rows);
  job.row_first_path += scenario * job.scenario_path_step + first - first % job.replicates;
  job.first_path += scenario * job.scenario_path_step + first;
  job.paths = count;
  job.scenarios = 1;
  job.records.first_entry += scenario * job.records.scenario_entries + first;
  move_on(job.scores.words, scenario * MP_SCORE_GROUPS * 2 * job.scores.sums);
  job.prepared.steps =
      static_cast<const char*>(job.prepared.steps) + scenario * job.prepared.scenario_bytes +
      (job.prepared.row_bytes != 0 ? first / job.replicates * job.prepared.row_bytes : 0);
  move_on(job.rule, scenario * job.rule_numbers);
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
