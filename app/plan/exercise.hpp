// The parts of planning that only early exercise has.
#pragma once

#include "design/simulation.hpp"
#include "device/backend.hpp"
#include "spec/run_spec.hpp"

namespace manypaths {

// Whether a run with these settings fits a rule for the model.
inline bool fits_exercise_rule(const Plugin& plugin, const Settings& settings) {
  return plugin.offers(MP_CALL_EXERCISE) && settings.train_paths > 0 && settings.islands == 0;
}

// Sends the derivatives of a model with a rule by differences. Under --pathwise, those that depend
// on the rule are withheld.
void choose_exercise_derivatives(const RunSpec& spec, Simulation& simulation);

// Gives the simulation and its variants their rules, if the model needs them. It comes after
// complete_plan, and refuses what does not go with early exercise.
void fit_exercise_rules(Simulation& simulation, const Resources& resources);

}  // namespace manypaths
