#include "methods/exercise/method.hpp"

#include "core/text.hpp"
#include "methods/derivatives/method.hpp"
#include "plan/codecs.hpp"
#include "plan/steps.hpp"
#include "run/progress.hpp"

namespace manypaths {
namespace {

void check_suits_training(const Plan& plan) {
  const char* const way_out = "with --train-paths 0 it is exercised only at its last date";
  const std::string& model = plan.model.plugin.name();
  if (plan.inputs.path_parameters) {
    refuse(
        "each row of --path-params would need an exercise rule of its own; use --scenarios, or {}",
        way_out);
  }
  if (plan.inputs.initial) {
    refuse("the exercise rule of {} is fitted from its init, so it cannot go with --initial; {}",
           model, way_out);
  }
  if (plan.noise.generator == Generator::curand) {
    refuse("--generator curand cannot fit the exercise rule of {}; use philox", model);
  }
  if (plan.sampling.first_path + (plan.sampling.paths - 1) >= first_training_path) {
    refuse(
        "the paths from 2^63 on are those that fit the exercise rule; take a lower --first-path");
  }
  const bool at_each_step = plan.model.plugin.methods().exercise_event < 0;
  const std::uint64_t dates =
      at_each_step ? plan.grid.steps : exercise_steps(plan.program()).size();
  if (dates == 0) {
    refuse("{} has no date to be exercised on; give --event exercise=TIMES", model);
  }
  constexpr std::uint64_t max_numbers = 1 << 25;
  const std::size_t width = 1 + total_capacity(plan.model.plugin.basis());
  if (plan.scenarios() * dates * width > max_numbers) {
    refuse("the exercise rule has {} x {} x {}, and the limit is {} in all",
           counted(plan.scenarios(), "scenario"), counted(dates, "date"), counted(width, "number"),
           with_commas(max_numbers));
  }
}

void note_thin_dates(const Exercise& exercise, Plan& plan) {
  const ExerciseRule& rule = exercise.rule;
  const auto paths = static_cast<double>(exercise.train_paths);
  const std::size_t dates = rule.dates.size();
  for (std::size_t scenario = 0; dates > 1 && scenario < plan.scenarios(); ++scenario) {
    const auto shares = std::span(rule.in_the_money).subspan(scenario * dates, dates - 1);
    if (std::ranges::count(shares, 0) > 0) {
      plan.notes.note("no_path_in_the_money",
                      "at some dates no training path is in the money; there the rule is to wait");
    }
    if (std::ranges::max(shares) * paths < 100 * static_cast<double>(rule.basis.size())) {
      plan.notes.warn("few_training_paths",
                      "at every date, fewer than 100 training paths for each basis function "
                      "are in the money, so value may be well too low; take more --train-paths",
                      {"value"});
    }
  }
}

// A pathwise derivative holds each path's exercise time fixed. That is exact only at the best rule,
// and off by as much as the fitted boundary is. The value itself is off by only the square of that,
// and so is a difference in which each end has a rule of its own.
void choose_way_to_derivatives(Plan& plan) {
  Derivatives& derivatives = derivatives_of(plan);
  if (derivatives.sensitivities.empty()) {
    return;
  }
  derivatives.differences |= !derivatives.pathwise && !derivatives.adjoint;
  if (derivatives.differences) {
    return;
  }
  const std::vector<std::string> outputs{"value", "exercise_time"};
  for (const std::string& name : derivatives.sensitivities) {
    for (const std::string& output : outputs) {
      derivatives.flaws[{name, output}] = 0;
    }
  }
  plan.notes.warn("derivative_withheld",
                  "value and exercise_time have no pathwise derivatives, which would miss "
                  "the error of the fitted rule; leave out --pathwise",
                  outputs);
}

}  // namespace

void Exercise::add_traits(RunTraits& traits) const {
  traits.needs_declared_state = true;
  traits.has_stage |= is_trained_;
}

std::vector<RunOption> Exercise::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"train-paths", "N",
       "for a model with early exercise, the paths that its rule is fitted on (default 262144); 0 "
       "for none",
       simulation, path, count(&Exercise::train_paths, 0, 1 << 26), "train_paths"},
  };
}

void Exercise::complete(RunSpec& spec) { train_paths = spec.is_steered ? 0 : train_paths; }

// Training is quicker on a model's narrow twin.
void Exercise::adopt(Plan& plan, const std::function<AxisLengths()>& lengths) {
  is_offered_ = plan.model.plugin.offers(MP_CALL_EXERCISE);
  is_trained_ = is_offered_ && train_paths > 0 && plan.sampling.islands == 0;
  if (is_trained_) {
    plan.model = PlannedModel::of(plan.model.plugin.narrowed_to(lengths()));
    plan.model.rule = rule.to_apply();
  }
}

void Exercise::resolve(const RunSpec& spec, Plan& plan) {
  const Plugin& plugin = plan.model.plugin;
  if (!is_offered_ && spec.given.contains("train-paths")) {
    refuse("--train-paths is for early exercise, and {} has no MP_BASIS and exercise_value",
           plugin.name());
  }
  if (is_trained_) {
    choose_way_to_derivatives(plan);
    if (plugin.methods().exercise_event < 0 && !plugin.events().empty()) {
      plan.notes.note(
          "exercise_at_every_step",
          "none of the model's events is named exercise, so every step ends on an exercise date",
          {"value"});
    }
  } else if (is_offered_ && plan.sampling.islands == 0) {
    plan.notes.warn("no_exercise_rule",
                    "no exercise rule was fitted, so value is what the last date pays, or 0 on a "
                    "path that stopped",
                    {"value"});
  }
}

void Exercise::check(const Plan& plan) const {
  const Plugin& plugin = plan.model.plugin;
  const EventTimes& events = plan.grid.calendar.events();
  if (const auto dates = events.find("exercise"); dates != events.end() &&
                                                  plan.grid.first_step == 0 &&
                                                  dates->second[0] == plan.grid.time_at(0)) {
    refuse(
        "the event exercise falls at the start, {}, but a rule can exercise only after a step; "
        "leave that time out",
        time_scale_of(plan).describe(dates->second[0]));
  }
  for (const char* name : {"value", "exercise_time"}) {
    if (plan.sampling.islands == 0 &&
        std::ranges::count(plugin.outputs(), name, &Field::name) > 1) {
      refuse("early exercise adds the output {}, which {} has too; rename the model's", name,
             plugin.name());
    }
  }
  if (is_trained_) {
    check_suits_training(plan);
  }
}

// A program on dual numbers follows the run's own rule. Every other one is given its own.
void Exercise::run_stage(Stage& stage, Plan& plan) {
  const auto has_own_rule = [](const PathProgram& program) {
    return program.plugin.doubles_per_number() == 1;
  };
  std::vector<PathProgram> programs{plan.program()};
  std::ranges::copy_if(plan.coupled, std::back_inserter(programs), has_own_rule);
  const std::vector<ExerciseRule> rules = train_rules(programs, train_paths, stage, plan.notes);
  rule = rules[0];
  plan.model.rule = rule.to_apply();
  for (auto next = rules.begin(); PathProgram & program : plan.coupled) {
    program.rule = has_own_rule(program) ? (++next)->to_apply() : plan.model.rule;
  }
  note_thin_dates(*this, plan);
}

void Exercise::conclude(Progress& progress, Plan& /*plan*/) {
  progress.sections.erase(training_tag);
}

std::unique_ptr<Method> make_exercise(const Method* original) {
  return new_or_copy<Exercise>(original);
}

}  // namespace manypaths
