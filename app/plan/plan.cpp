#include "plan/plan.hpp"

#include <manypaths/random/counters.hpp>

#include "core/text.hpp"
#include "device/constants_source.hpp"

namespace manypaths {

std::string Plan::estimator_name() const {
  std::vector<std::string> names{noise.name(),
                                 outputs.controls.empty() ? methods.traits().estimator : "control"};
  std::erase(names, "");
  return names.empty() ? "plain" : join(names, "+");
}

std::uint64_t Plan::max_steps() const {
  const mp_plugin& table = model.plugin.table();
  // cuRAND takes two words a normal.
  const std::uint64_t words =
      std::max({table.normals_per_step * (noise.generator == Generator::curand ? 2 : 1),
                table.uniforms_per_step, 1U});
  return std::min<std::uint64_t>(MP_MAX_STEPS, mp::declared_draw_limit / words) >>
         (outputs.check_step ? 1 : 0);
}

std::string Plan::exemption() const {
  if (noise.generator == Generator::curand) {
    return "--generator curand";
  }
  const std::vector<std::string>& calls = model.plugin.libm_calls();
  return calls.empty() ? "" : "a model that calls libm's " + join(calls);
}

// Rows and initial states may come sorted, and dealing those out in turn would make the groups more
// alike than chance does. Blocks are the groups of their own paths.
mp_scores Plan::score_grouping() const {
  const std::uint64_t consecutive = sampling.block_paths > 0 ? sampling.block_paths : unit();
  return {.meshes = nullptr,
          .words = nullptr,
          .path_mask = noise.independent ? independent_path_step - 1 : ~std::uint64_t{0},
          .sums = static_cast<std::uint32_t>(outputs.group_sums()),
          .unit = static_cast<std::uint32_t>(std::min<std::uint64_t>(consecutive, ~0U)),
          .is_shuffled =
              sampling.block_paths == 0 && (inputs.path_parameters || inputs.initial_scenarios > 0),
          .is_exclusive = 0};
}

Parameters Plan::parameters_of(std::size_t scenario, std::size_t row) const {
  Parameters parameters = model.parameters;
  Varier(model.plugin, parameters.lengths, inputs.scenarios).apply(scenario, parameters);
  if (inputs.path_parameters) {
    Varier(model.plugin, parameters.lengths, *inputs.path_parameters).apply(row, parameters);
  }
  return parameters;
}

// Paths at two step sizes share one kernel, which can shape its noise.
PathProgram Plan::program() const {
  const bool has_no_bridge =
      noise.generator == Generator::sobol && model.plugin.table().normals_per_step == 0;
  return {.plugin = model.plugin,
          .features = extra_features | methods.traits().kernel_features |
                      (outputs.check_step ? MP_FEATURE_SHAPED_NOISE : 0) |
                      (outputs.meshes.empty() ? 0 : MP_KERNEL_SCORES),
          .own_rows = model.own_rows,
          .constants = model.constants,
          .tables = inputs.tables,
          .rule = model.rule,
          .grid = grid,
          .noise = has_no_bridge ? Noise{noise.seed, Generator::philox, false, noise.independent}
                                 : noise,
          .first_path = sampling.first_path,
          .paths = sampling.paths,
          .leaf = sampling.leaf(),
          .scenarios = scenarios(),
          .has_path_rows = inputs.path_parameters || inputs.constants_source,
          .rows_per_scenario = inputs.rows_per_scenario(),
          .replicates = inputs.constants_source ? inputs.constants_source->paths_per_row()
                                                : sampling.replicates,
          .constants_source = inputs.constants_source,
          .first_sobol_dimension = static_cast<std::uint32_t>(2 * inputs.drawn.size()),
          .initial = inputs.initial,
          .meshes = outputs.meshes,
          .scores = score_grouping()};
}

Workload Plan::workload() const {
  const std::size_t state = outputs.saves_state ? state_rows() : 0;
  Workload work{
      {},
      outputs.stores_paths || state > 0 ? outputs.columns.size() + inputs.drawn.size() + state : 0,
      sampling.islands > 0,
      methods.traits().has_pass,
      !outputs.records.empty()};
  work.programs.push_back(program());
  work.programs.insert(work.programs.end(), coupled.begin(), coupled.end());
  return work;
}

Plan as_computed(Plan plan) {
  Outputs& outputs = plan.outputs;
  if (plan.sampling.searching && outputs.stores_any_path()) {
    outputs.stores_paths = outputs.saves_state = false;
    outputs.kept_paths = 0;
    outputs.statistics.clear();
    outputs.meshes.clear();
    outputs.score_ranges.clear();
    outputs.records.clear();
    plan.grid = plan.grid.unobserved();
    for (Method* method : plan.methods.used()) {
      method->keep_to_final_means();
    }
  }
  return plan;
}

Plan without_code(Plan plan) {
  const PlannedModel& model = plan.model;
  plan.model = {model.precision, model.can_stop, model.is_random, model.state_names,
                model.repeats_steps};
  plan.inputs.initial.reset();
  plan.inputs.constants_source.reset();
  plan.coupled.clear();
  return plan;
}

}  // namespace manypaths
