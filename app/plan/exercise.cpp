#include "plan/exercise.hpp"

#include "core/errors.hpp"
#include "core/text.hpp"
#include "exec/exercise_training.hpp"

namespace manypaths {
namespace {

void check_suits_training(const Simulation& simulation) {
  const char* const way_out = "with --train-paths 0 it is exercised only at its last date";
  const std::string& model = simulation.plugin.name();
  if (simulation.path_parameters) {
    refuse(
        "each row of --path-params would need an exercise rule of its own; use --scenarios, or {}",
        way_out);
  }
  if (simulation.initial) {
    refuse("the exercise rule of {} is fitted from its init, so it cannot go with --initial; {}",
           model, way_out);
  }
  if (simulation.generator == Generator::curand) {
    refuse("--generator curand cannot fit the exercise rule of {}; use philox", model);
  }
  if (simulation.first_path + (simulation.paths - 1) >= first_training_path) {
    refuse(
        "the paths from 2^63 on are those that fit the exercise rule; take a lower --first-path");
  }
  const bool at_each_step = simulation.plugin.methods().exercise_event < 0;
  const std::uint64_t dates = at_each_step ? simulation.steps : exercise_steps(simulation).size();
  if (dates == 0) {
    refuse("{} has no date to be exercised on; give --event exercise=TIMES", model);
  }
  constexpr std::uint64_t most_numbers = 1 << 25;
  const std::size_t width = 1 + total_capacity(simulation.plugin.basis());
  if (simulation.scenarios.rows * dates * width > most_numbers) {
    refuse("the exercise rule has {} x {} x {}, and the limit is {} in all",
           counted(simulation.scenarios.rows, "scenario"), counted(dates, "date"),
           counted(width, "number"), with_commas(most_numbers));
  }
}

void note_thin_dates(Simulation& simulation) {
  const ExerciseRule& rule = simulation.exercise;
  const auto paths = static_cast<double>(simulation.train_paths);
  const std::size_t dates = rule.dates.size();
  for (std::size_t scenario = 0; dates > 1 && scenario < simulation.scenarios.rows; ++scenario) {
    const auto shares = std::span(rule.in_the_money).subspan(scenario * dates, dates - 1);
    if (std::ranges::count(shares, 0) > 0) {
      simulation.notes.note(
          "no_path_in_the_money",
          "at some dates no training path is in the money; there the rule is to wait");
    }
    if (std::ranges::max(shares) * paths < 100 * static_cast<double>(rule.basis.size())) {
      simulation.notes.warn(
          "few_training_paths",
          "at every date, fewer than 100 training paths for each basis function "
          "are in the money, so value may be well too low; take more --train-paths",
          {"value"});
    }
  }
}

}  // namespace

// A pathwise derivative holds each path's exercise time fixed. That is exact only at the best rule,
// and off by as much as the fitted boundary is. The value itself is off by only the square of that,
// and so is a difference in which each end has a rule of its own.
void choose_exercise_derivatives(const RunSpec& spec, Simulation& simulation) {
  if (!fits_exercise_rule(simulation.plugin, simulation) || simulation.sensitivities.empty()) {
    return;
  }
  simulation.differences |= !spec.pathwise && !spec.adjoint;
  if (simulation.differences) {
    return;
  }
  const std::vector<std::string> outputs{"value", "exercise_time"};
  for (const std::string& name : simulation.sensitivities) {
    for (const std::string& output : outputs) {
      simulation.derivative_flaws[{name, output}] = 0;
    }
  }
  simulation.notes.warn("derivative_withheld",
                        "value and exercise_time have no pathwise derivatives, which would miss "
                        "the error of the fitted rule; leave out --pathwise",
                        outputs);
}

void fit_exercise_rules(Simulation& simulation, const Resources& resources) {
  const Plugin& plugin = simulation.plugin;
  if (!plugin.offers(MP_CALL_EXERCISE) || simulation.islands > 0) {
    return;
  }
  for (const char* name : {"value", "exercise_time"}) {
    if (std::ranges::count(plugin.outputs(), name, &Field::name) > 1) {
      refuse("early exercise adds the output {}, which {} has too; rename the model's", name,
             plugin.name());
    }
  }
  if (!fits_exercise_rule(plugin, simulation)) {
    simulation.notes.warn("no_exercise_rule",
                          "no exercise rule was fitted, so value is what the last date pays, or 0 "
                          "on a path that stopped",
                          {"value"});
    return;
  }
  check_suits_training(simulation);
  if (plugin.methods().exercise_event < 0 && !plugin.events().empty()) {
    simulation.notes.note(
        "exercise_at_every_step",
        "none of the model's events is named exercise, so every step ends on an exercise date",
        {"value"});
  }
  simulation.exercise = train_exercise_rule(simulation, resources, simulation.notes);
  note_thin_dates(simulation);
  for (std::size_t index = 1; index < simulation.variants(); ++index) {
    Simulation& variant = simulation.further_variants[index - 1];
    variant.exercise = {};
    variant.exercise = simulation.carries_derivatives(index)
                           ? simulation.exercise
                           : train_exercise_rule(variant, resources, simulation.notes);
  }
}

}  // namespace manypaths
