// What a run computes. Everything that can change a result is here, and nothing else is.
// Planning builds it, and nothing changes it afterwards: a stage or a search that learns more makes
// a new one.
#pragma once

#include "core/diagnostic.hpp"
#include "methods/method.hpp"
#include "plan/parts.hpp"

namespace manypaths {

struct Plan {
  PlannedModel model;
  Inputs inputs;
  TimeGrid grid;
  Noise noise;
  Sampling sampling;
  Outputs outputs;
  Methods methods;
  // These step beside the run's own paths, on the same noise. Under check_step, the last has half
  // the step.
  std::vector<PathProgram> coupled;
  Diagnostics notes;  // those known before the run
  // Whether it holds what the methods' stages have found, as far as a file keeps that.
  bool has_run_stages = false;
  // Its kernel has these PathProgram::features too, though its paths do not need them.
  std::uint32_t extra_features = 0;

  [[nodiscard]] std::size_t scenarios() const { return inputs.scenarios.rows; }
  [[nodiscard]] std::size_t state_rows() const { return model.plugin.state_rows(); }
  [[nodiscard]] std::size_t output_rows() const { return model.plugin.output_rows(); }
  [[nodiscard]] std::size_t constant_sets() const {
    return manypaths::constant_sets(model.plugin, grid);
  }
  [[nodiscard]] std::size_t pieces_per_row() const {
    return manypaths::pieces_per_row(model.plugin, grid);
  }
  [[nodiscard]] std::size_t score_sums() const {
    return scenarios() * MP_SCORE_GROUPS * outputs.group_sums();
  }

  // The consecutive paths that make one sample unit: a row's replicates, a pair, or one. Sobol's
  // replicates are interleaved instead.
  [[nodiscard]] std::uint64_t unit() const {
    if (noise.generator == Generator::sobol) {
      return 1;
    }
    return sampling.replicates == 1 && noise.mirror() == 1 ? 2 : sampling.replicates;
  }

  // Whether the paths that still run are counted at each observation.
  [[nodiscard]] bool counts_running() const { return model.can_stop && sampling.islands == 0; }

  // Such as "plain" or "sobol+control".
  [[nodiscard]] std::string estimator_name() const;

  // The step at which a path runs out of random numbers.
  [[nodiscard]] std::uint64_t max_steps() const;

  // What exempts the run from the same-bits guarantee; empty if nothing does.
  [[nodiscard]] std::string exemption() const;

  // How paths form the groups of the exact sums. Its pointers are null.
  [[nodiscard]] mp_scores score_grouping() const;

  // A scenario's parameters, with this row of any path parameters.
  [[nodiscard]] Parameters parameters_of(std::size_t scenario, std::size_t row = 0) const;

  // What a device is told: of the run's own paths, and of the whole run.
  [[nodiscard]] PathProgram program() const;
  [[nodiscard]] Workload workload() const;
};

inline std::uint64_t default_steps(const Plugin& plugin) {
  return plugin.calendar().default_steps != 0 ? plugin.calendar().default_steps : TimeGrid().steps;
}

// What is computed for a plan: itself, or less of it while it searches for its count of paths. A
// file's size is known only after the search, so that stores nothing of single paths, and if the
// file is to hold them, the count is run again.
Plan as_computed(Plan plan);

// Returns the plan as a file holds it, without the memory of its code and constants.
Plan without_code(Plan plan);

}  // namespace manypaths
