#include "methods/derivatives/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include "core/text.hpp"
#include "methods/derivatives/jumps.hpp"
#include "methods/derivatives/kinks.hpp"
#include "methods/derivatives/pathwise_trial.hpp"
#include "methods/derivatives/targets.hpp"
#include "plan/inputs.hpp"

namespace manypaths {
namespace {

const char* reason_for(Flaw flaw) {
  switch (flaw) {
    case Flaw::jump:
      return "a pathwise derivative is wrong where an output jumps";
    case Flaw::not_finite:
      return "some paths have no finite derivative";
    case Flaw::kink:
    case Flaw::slight_kink:
      return "the paths sit on a kink or a jump, where a pathwise derivative is one-sided at best";
    case Flaw::staircase:
      return "it rises in fine steps that a pathwise derivative misses, as from a bisection or a "
             "rounding";
    case Flaw::heavy_tail:
      return "a few paths have enormous derivatives, as near the root of 0 or in a chaotic model";
    case Flaw::unsearched:
      break;
  }
  return "the model could not be searched for jumps in a short time; --pathwise searches anyway";
}

Flaws find_flaws(const Plan& plan, const Resources& resources, bool thorough) {
  const Trial trial(plan, resources);
  const Jumps jumps = find_jumps(trial, thorough);
  Flaws flaws;
  for (std::size_t column = 0; !jumps.is_complete && column < plan.outputs.columns.size();
       ++column) {
    for (const std::string& name : derivatives_of(plan).sensitivities) {
      flaws[{name, column}] = {Flaw::unsearched};
    }
  }
  if (jumps.is_complete) {
    flaws = try_pathwise_derivatives(trial);
    for (const auto& [pair, size] : jumps.sizes) {
      flaws[pair] = {Flaw::jump, size};
    }
  }
  return flaws;
}

// A jump or a kink may lie in any row of --path-params, so each is tried. The constants are already
// in this order.
Plan with_rows_as_scenarios(Plan plan) {
  const ParameterTable rows = std::exchange(plan.inputs.path_parameters, std::nullopt).value();
  if (plan.scenarios() * rows.rows > max_scenarios) {
    refuse(
        "--pathwise searches every row of --path-params in every scenario for jumps, and takes {} "
        "of those; leave it out, to get differences",
        with_commas(max_scenarios));
  }
  plan.inputs.scenarios = combine(plan.inputs.scenarios, rows);
  plan.sampling.paths = std::exchange(plan.sampling.replicates, 1);
  return plan;
}

void explain(const Flaws& flaws, bool is_chosen, Plan& plan) {
  std::map<std::pair<std::string, Flaw>, std::vector<std::string>> outputs_by_cause;
  for (const auto& [pair, finding] : flaws) {
    outputs_by_cause[{pair.first, finding.flaw}].push_back(plan.outputs.columns[pair.second].name);
  }
  for (const auto& [cause, outputs] : outputs_by_cause) {
    const auto& [name, flaw] = cause;
    const std::string subject = fmt::format("the derivative of {} by {}", first_few(outputs), name);
    if (std::ranges::count(derivatives_of(plan).differenced, name) > 0) {
      plan.notes.note(
          "differences_chosen",
          fmt::format("{} is taken by differences, since {}", subject, reason_for(flaw)), outputs);
      continue;
    }
    const char* remedy = std::ranges::count(derivatives_of(plan).table_sensitivities, name) > 0
                             ? "smooth the output with mp::smooth_step, or use --differences"
                         : is_chosen ? "leave out --pathwise and --adjoint, to get differences"
                                     : "try --differences with a smaller --bump";
    plan.notes.warn(flaw == Flaw::jump ? codes::output_jumps : "derivative_withheld",
                    fmt::format("{} is withheld, since {}; {}", subject, reason_for(flaw), remedy),
                    outputs);
  }
}

// What the user has said, and the run's other methods.
struct Wishes {
  bool is_chosen;      // the way to take the derivatives
  bool has_bump;       // of any kind
  bool has_own_share;  // as its bump
  bool has_stage;
};

void run_checks(const Wishes& wishes, const Resources& resources, Plan& plan) {
  const bool has_tables = !derivatives_of(plan).table_sensitivities.empty() &&
                          derivatives_of(plan).node_scheme() != NodeScheme::central;
  const bool is_chosen = wishes.is_chosen;
  Flaws flaws;
  if (!derivatives_of(plan).differences &&
      (has_tables || !derivatives_of(plan).sensitivities.empty())) {
    flaws = plan.inputs.path_parameters ? find_flaws(with_rows_as_scenarios(plan), resources, true)
                                        : find_flaws(plan, resources, is_chosen || has_tables);
  }
  for (const auto& [pair, finding] : flaws) {
    if (finding.flaw == Flaw::slight_kink) {
      derivatives_of(plan).kink_gaps[{pair.first, plan.outputs.columns[pair.second].name}] =
          finding.size;
    }
  }
  std::erase_if(flaws, [&](const auto& entry) {
    return entry.second.flaw == Flaw::slight_kink ||
           (!has_tables &&
            std::ranges::count(derivatives_of(plan).table_sensitivities, entry.first.first) > 0);
  });
  for (const std::string& name : derivatives_of(plan).sensitivities) {
    const auto next = flaws.lower_bound({name, 0});
    if (!is_chosen && next != flaws.end() && next->first.first == name &&
        least_span(plan, find_target(plan, name)) > 0) {
      derivatives_of(plan).differenced.push_back(name);
    }
  }
  explain(flaws, is_chosen, plan);

  // The trials lack what a stage finds, such as an exercise rule, and each coupled program must
  // have its own. The noise of those is far above the bias of the default bump.
  choose_bumps(plan, resources, !wishes.has_own_share && !wishes.has_stage, flaws);
  derivatives_of(plan).bias_sums =
      derivatives_of(plan).moved_count() > 0 && (!wishes.has_stage || wishes.has_bump);

  std::map<std::string, double> spans;
  for (const std::string& name : derivatives_of(plan).differenced) {
    spans[name] = least_span(plan, find_target(plan, name));
  }
  for (const auto& [pair, finding] : flaws) {
    const double span = spans[pair.first];
    derivatives_of(plan).flaws[{pair.first, plan.outputs.columns[pair.second].name}] =
        span > 0 && finding.flaw == Flaw::jump ? finding.size / span : 0;
  }
}

}  // namespace

void check_derivatives(const RunSpec& spec, const Resources& resources, Plan& plan) {
  const auto& asked = spec.methods.get<Derivatives>();
  const Wishes wishes{
      asked.adjoint || spec.given.contains("pathwise"), spec.has("bump"),
      asked.bump != Derivatives().bump || (spec.has("bump") && asked.absolute_bumps.empty()),
      plan.methods.traits().has_stage};
  Derivatives& own = derivatives_of(plan);
  const std::string question =
      fmt::format("derivatives {} {} {} {} {} {} {} {} {} {} {} {}", own.sensitivities,
                  own.table_sensitivities, own.second_order, own.absolute_bumps, own.bump,
                  own.flaws.size(), own.sensitivity_method(), own.time_sensitivities,
                  wishes.is_chosen, wishes.has_bump, wishes.has_own_share, wishes.has_stage);
  const auto [checked, notes] = Trial(plan, resources).recall(question, [&] {
    Plan tried = plan;
    tried.notes = {};
    run_checks(wishes, resources, tried);
    return std::pair(derivatives_of(tried), tried.notes);
  });
  own.flaws = checked.flaws;
  own.differenced = checked.differenced;
  own.kink_gaps = checked.kink_gaps;
  own.absolute_bumps = checked.absolute_bumps;
  own.bias_sums = checked.bias_sums;
  plan.notes.add(notes);
}

}  // namespace manypaths
