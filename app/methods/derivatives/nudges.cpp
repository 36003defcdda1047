#include "methods/derivatives/nudges.hpp"

#include "methods/derivatives/method.hpp"
#include "methods/derivatives/targets.hpp"
#include "methods/derivatives/trial_sets.hpp"

namespace manypaths {
namespace {

// A move by this share shifts a jump far beyond the search's narrowest bracket, and changes a
// continuous output by next to nothing.
constexpr double nudge = 1e-6;

}  // namespace

NudgedTables::NudgedTables(const Trial& trial) {
  const PathProgram program = trial.from_init(1, 1, trial.plan().grid.steps).program();
  add(program, "", 0);
  for (const std::string& name : derivatives_of(trial.plan()).table_sensitivities) {
    add(program, name, nudge);
    add(program, name, -nudge);
  }
}

void NudgedTables::add(const PathProgram& program, const std::string& name, double share) {
  PathProgram& version = versions_.emplace_back(program);
  for (NamedTable& named : version.tables) {
    if (named.name == name) {
      named.table = named.table.moved(share);
    }
  }
  placed_.emplace_back(version, nullptr);
}

NudgedInputs::NudgedInputs(const Plan& plan, const NudgedTables& tables, const Preparer& prepare,
                           std::size_t scenario)
    : plan_(plan),
      tables_(tables),
      prepare_(prepare),
      parameters_(plan.parameters_of(scenario)),
      constants_(std::span(*plan.model.constants)
                     .subspan(scenario * plan.pieces_per_row(), plan.pieces_per_row())) {}

std::size_t NudgedInputs::parameter_count() const {
  return derivatives_of(plan_).sensitivities.size();
}

std::size_t NudgedInputs::count() const {
  return parameter_count() + derivatives_of(plan_).table_sensitivities.size();
}

const std::string& NudgedInputs::name_of(std::size_t input) const {
  const Derivatives& derivatives = derivatives_of(plan_);
  return input < parameter_count() ? derivatives.sensitivities[input]
                                   : derivatives.table_sensitivities[input - parameter_count()];
}

const PlacedInputs& NudgedInputs::tables(std::size_t input, std::size_t side) const {
  return input < parameter_count() ? tables_.unmoved()
                                   : tables_.moved(input - parameter_count(), side);
}

const Constants& NudgedInputs::constants(std::size_t input, std::size_t side) {
  const auto [entry, is_new] =
      nudged_.try_emplace({input, side}, constants_.begin(), constants_.end());
  if (is_new) {
    entry->second = try_nudge(input, side).value_or(entry->second);
  }
  return entry->second;
}

std::optional<Constants> NudgedInputs::try_nudge(std::size_t input, std::size_t side) const {
  if (input < parameter_count()) {
    const Target target = find_target(plan_, name_of(input));
    return try_prepare(prepare_, moved_by_share(parameters_, target, nudge)[side]);
  }
  const Preparer prepare(plan_.model.plugin, plan_.grid, tables(input, side).program().tables);
  return try_prepare(prepare, parameters_);
}

}  // namespace manypaths
