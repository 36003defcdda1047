#include "methods/multilevel/method.hpp"

#include "methods/exclusions.hpp"
#include "methods/multilevel/step_levels.hpp"
#include "methods/multilevel/survey.hpp"
#include "plan/codecs.hpp"
#include "plan/goals.hpp"
#include "plan/inputs.hpp"
#include "report/csv_writer.hpp"
#include "run/progress.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {
namespace {

// Writes one row for each level.
void export_step_levels(const Results& results, CsvWriter& csv) {
  const std::vector<std::string> arrays{"count",    "mean",       "std_error",
                                        "variance", "value_mean", "value_variance"};
  std::vector<std::string> names{"output", "level", "steps"};
  names.insert(names.end(), arrays.begin(), arrays.end());
  csv.header(names);
  for_each_output(results, [&](const Place& place) {
    for (std::uint64_t level = 0; level < results.plan.methods.get<Multilevel>().used_levels;
         ++level) {
      csv.begin(place[0]);
      csv.cell(results.output(place[1]));
      csv.cell(level);
      csv.cell(results.plan.grid.steps << level);
      for (const std::string& array : arrays) {
        csv.cell(results.at("level_" + array, {place[0], place[1], level}));
      }
      csv.end();
    }
  });
}

}  // namespace

void Multilevel::add_traits(RunTraits& traits) const {
  traits.leader = "--total-error";
  traits.estimator = "multilevel";
  traits.has_plain_sample = false;
  traits.path_cost = 16;
  traits.kernel_features |= MP_FEATURE_SHAPED_NOISE;
}

std::vector<RunOption> Multilevel::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"total-error", "OUTPUT=RMS",
       "halve the step, by multilevel Monte Carlo, until its bias and the noise together are below "
       "this; --steps is then the coarsest (default 4)",
       statistics, results, named_values(&Multilevel::total_errors, goal_form), "total_error"},
  };
}

std::string Multilevel::why_refuses(const RunOption& option) const {
  const std::string reason = find_exclusion(
      {{"tolerance", "it holds the standard error to a share of the total one"},
       {"shard", "it needs all paths to choose the next ones; use mpirun"},
       {"initial restart-stopped path-params replicates",
        "it chooses the count of paths, and starts them from init at each step size"},
       {"draw", "its levels cannot draw parameters; use --check-step and --tolerance"},
       {"save-state", "its paths have different step sizes"}},
      option);
  return reason.empty() && asks_for_estimates(option) && option.name != "total-error"
             ? "it estimates the final means alone"
             : reason;
}

// A path of one level says nothing by itself, so none is stored.
void Multilevel::complete(RunSpec& spec) {
  if (!is_used()) {
    return;
  }
  if (spec.noise.generator == Generator::sobol || spec.noise.generator == Generator::curand) {
    refuse("--total-error cannot go with --generator {}; use philox or fast",
           name_of(spec.noise.generator));
  }
  spec.outputs.stores_paths = false;
  spec.sampling.searching = true;
  spec.default_paths = default_cap;
  spec.default_steps = 4;
}

void Multilevel::check(const Plan& plan) const {
  if (plan.model.plugin.offers(MP_CALL_EXERCISE)) {
    refuse(
        "--total-error cannot go with early exercise, whose rule has a bias of its own; use "
        "--check-step");
  }
}

// Level l + 1 has the steps of level l, and the paths at half of them as its coupled program.
void Multilevel::add_programs(Plan& plan) {
  constexpr std::size_t fewest_levels = 3;
  levels_.reset();
  Plan coarse = plan;
  coarse.sampling.stratum = 0;
  std::vector<Plan> levels{coarse};
  coarse.outputs.check_step = true;
  // A model may refuse or warn of steps that the run never comes to.
  Notices unheard;
  while (levels.size() < max_step_levels && coarse.grid.steps <= coarse.max_steps()) {
    const bool is_needed = levels.size() < fewest_levels;
    try {
      coarse.coupled = {half_step_program(coarse, is_needed ? plan.model.notices : unheard)};
    } catch (const InputError&) {
      if (is_needed) {
        throw;
      }
      break;
    }
    coarse.sampling.stratum = levels.size();
    levels.push_back(coarse);
    coarse.grid = coarse.coupled[0].grid;
    coarse.model.constants = coarse.coupled[0].constants;
  }
  if (levels.size() < fewest_levels) {
    refuse("--steps is {}, which leaves --total-error no room to halve them twice",
           plan.grid.steps);
  }
  levels_ = std::make_shared<const std::vector<Plan>>(std::move(levels));
}

std::optional<RunSpec> Multilevel::review(const RunSpec& spec, const Resources& resources,
                                          Plan& plan) {
  if (const Plugin& plugin = plan.model.plugin;
      plugin.draws_on_demand() || plugin.table().uniforms_per_step > 0) {
    plan.notes.warn(
        codes::levels_uncoupled,
        "the model draws uniforms or on demand, and the two step sizes of a level share only "
        "Brownian increments; the result holds, but may cost more than plain sampling");
  }
  const LevelSurvey survey = survey_levels(Trial(plan, resources));
  least_levels = survey.least_levels;
  if (survey.first_steps > plan.grid.steps && !spec.has("steps") && !spec.has("dt") &&
      spec.times.empty() && spec.max_dt.empty()) {
    RunSpec finer = spec;
    finer.grid.steps = survey.first_steps;
    finer.given.insert("steps");
    finer.notes.note("levels_start_finer",
                     fmt::format("the levels start from {}, since paths blow up on fewer",
                                 counted(survey.first_steps, "step")));
    return finer;
  }
  check_first_round(plan);
  return std::nullopt;
}

void Multilevel::extend(std::uint64_t /*paths*/, Plan& plan) {
  if (!plan.sampling.has_missed_goal) {
    refuse(
        "the run has reached its --total-error, which chose its paths; run it again with a smaller "
        "one");
  }
}

std::vector<Goal> Multilevel::goals(const Plan& plan) const {
  return goals_of(plan, total_errors, "--total-error");
}

std::vector<StratumSpan> Multilevel::spans(const Progress& progress) const {
  const auto section = progress.sections.find(level_spans_tag);
  auto found = section == progress.sections.end()
                   ? std::vector<StratumSpan>{}
                   : unpack<std::vector<StratumSpan>>(section->second);
  if (std::ranges::any_of(
          found, [](const StratumSpan& span) { return span.stratum >= max_step_levels; })) {
    throw MalformedBytes();
  }
  return found;
}

void Multilevel::conclude(Progress& progress, Plan& /*plan*/) {
  used_levels = 1 + std::ranges::max(spans(progress), {}, &StratumSpan::stratum).stratum;
}

void Multilevel::summarise(const Results& results, RunSummary& summary) const {
  std::vector<std::uint64_t> steps(used_levels);
  for (std::size_t level = 0; level < used_levels; ++level) {
    steps[level] = results.plan.grid.steps << level;
  }
  if (!steps.empty()) {
    summary.steps = with_commas(steps[0]) + " to " + counted(steps.back(), "step");
    summary.json.emplace_back("level_steps", steps);
  }
}

std::vector<ExportedTable> Multilevel::exports() const {
  return {{"levels", "--total-error",
           [](const Plan& plan) { return plan.methods.get<Multilevel>().is_used(); },
           export_step_levels}};
}

std::vector<Fact> Multilevel::facts(Plan& /*plan*/) {
  return {{"step_levels", &used_levels}, {"least_step_levels", &least_levels}};
}

void Multilevel::read(const h5::Reader& reader, Plan& /*plan*/) {
  if (used_levels > max_step_levels) {
    reader.damaged("one of its settings");
  }
}

std::vector<const Statistic*> Multilevel::statistics() const { return {multilevel_statistic()}; }

std::unique_ptr<Method> make_multilevel(const Method* original) {
  return new_or_copy<Multilevel>(original);
}

}  // namespace manypaths
