#include "plan/probing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "core/clock.hpp"
#include "run/pilot.hpp"
#include "run/trial.hpp"

namespace manypaths {
namespace {

bool has_given_table(const Plan& plan) {
  return std::ranges::any_of(plan.inputs.tables,
                             [](const NamedTable& named) { return named.table.size() > 1; });
}

// A few far paths leave any table, so only a share that can move a mean is worth a warning. The
// shares are the largest of any scenario, for each axis of each table.
using EdgeShares = std::vector<std::array<double, MP_MAX_AXES>>;

void warn_of_edges(const EdgeShares& shares, const Plan& plan, Diagnostics& notes) {
  for (std::size_t i = 0; i < plan.inputs.tables.size(); ++i) {
    const NamedTable& named = plan.inputs.tables[i];
    for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
      const std::vector<double>& nodes = named.table.axes[axis].nodes;
      if (shares[i][axis] > 0.01) {
        notes.warn(
            "table_beyond_edges",
            fmt::format("{:.0f}% of trial paths' look-ups in the table {} fell beyond its {} axis, "
                        "{:.6g} to {:.6g}, and took the value at the edge; check its range, its "
                        "units and which way round it lies",
                        100 * shares[i][axis], named.name, named.axes[axis], nodes.front(),
                        nodes.back()),
            {named.name});
      }
    }
  }
}

// The plan whose paths are paired with those at half the step, or null.
const Plan* paired_plan(const Plan& plan) {
  const std::span<const Plan> strata = plan.methods.leader().strata();
  const Plan& paired = strata.size() > 1 ? strata[1] : plan;
  return paired.outputs.check_step ? &paired : nullptr;
}

void warn_of_step_check(const mp_probe_record& record, const Plan& plan, Diagnostics& notes) {
  const bool prepare_ignores_dt =
      *plan.model.constants == *paired_plan(plan)->coupled.back().constants;
  const char* cause = record.step_number_reads > 0
                          ? "depends on step(), which counts twice as far at half the step"
                      : record.clock_reads == 0 && prepare_ignores_dt ? "does not depend on dt"
                                                                      : nullptr;
  if (cause != nullptr) {
    notes.warn(codes::step_check_invalid,
               fmt::format("{} compares two different models, so its verdict means nothing: the "
                           "step {}; write it in terms of time(), dt() and events",
                           plan.outputs.check_step ? "--check-step" : plan.methods.traits().leader,
                           cause));
  }
}

Diagnostics probe_scenarios(const Trial& trial) {
  const Plan& plan = trial.plan();
  const std::size_t scenarios = plan.scenarios();
  const std::uint64_t path_steps =
      (has_given_table(plan) ? 1 << 18 : 1 << 12) / plan.model.plugin.step_weight();
  EdgeShares shares(plan.inputs.tables.size());
  mp_probe_record reads{};
  std::mutex mutex;
  trial.share(scenarios, [&](std::size_t scenario) {
    const InstrumentedModel probe(plan.model.plugin);
    // A probed path is slow, so a long run of few paths gets only one.
    const std::uint64_t least = std::clamp<std::uint64_t>(plan.sampling.paths / 64, 1, 4);
    Plan small =
        pilot_of(plan, scenario, 1,
                 std::clamp<std::uint64_t>(path_steps / scenarios / plan.grid.steps, least, 1024));
    small.model.plugin = probe.plugin();
    trial.run(small, [](const BatchResult& /*batch*/) {});
    const std::scoped_lock lock(mutex);
    reads.step_number_reads += probe.record().step_number_reads;
    reads.clock_reads += probe.record().clock_reads;
    for (std::size_t table = 0; table < shares.size(); ++table) {
      const mp_table_lookups& lookups = probe.record().lookups[table];
      for (std::size_t axis = 0; lookups.all > 0 && axis < shares[table].size(); ++axis) {
        shares[table][axis] =
            std::max(shares[table][axis],
                     static_cast<double>(lookups.beyond[axis]) / static_cast<double>(lookups.all));
      }
    }
  });
  Diagnostics notes;
  warn_of_edges(shares, plan, notes);
  if (paired_plan(plan) != nullptr) {
    warn_of_step_check(reads, plan, notes);
  }
  return notes;
}

std::string explain_failure(const Plan& plan, const FailedPath& failure, const Stopwatch& spent,
                            const std::stop_token& stop) {
  constexpr double max_seconds = 2;
  const InstrumentedModel probe(plan.model.plugin);
  TracedPath path(plan.program(), probe.plugin(), failure.scenario, failure.position);
  if (plan.inputs.initial && path.status() == MP_FAILED) {
    return "it had already failed in the initial states";
  }
  std::string flaw = flaw_in_state(plan, path.state());
  bool has_reason = probe.record().failure.text[0] != '\0';
  while (path.has_steps_left()) {
    if (spent.seconds() > max_seconds || stop.stop_requested()) {
      return "";
    }
    path.step();
    // The first flaw is the cause, unless the state recovers. It may fail a sampler later on.
    if (std::string now = flaw_in_state(plan, path.state()); now.empty() || flaw.empty()) {
      flaw = std::move(now);
      has_reason = probe.record().failure.text[0] != '\0';
    }
  }
  if (!flaw.empty() && !has_reason) {
    return flaw;
  }
  const bool failed_in_step = path.status() == MP_FAILED;
  path.finish();
  return path.status() == MP_FAILED ? recorded_reason(probe, failed_in_step) : "";
}

}  // namespace

InstrumentedModel::InstrumentedModel(const Plugin& plugin)
    : extension_(plugin.extension<mp_probe>(MP_EXTENSION_PROBE)),
      plugin_(plugin.probed()),
      lookups_(plugin.tables().size()) {
  record_.lookups = lookups_.data();
  extension_->record_into(&record_);
}

InstrumentedModel::~InstrumentedModel() { extension_->record_into(nullptr); }

Diagnostics find_model_behaviour(const Trial& trial) {
  const Plan& plan = trial.plan();
  const bool halves_step = paired_plan(plan) != nullptr;
  if (!halves_step && !has_given_table(plan)) {
    return {};
  }
  return trial.recall(fmt::format("behaviour {} {}", halves_step, plan.outputs.check_step) +
                          trial.noise_and_paths(),
                      [&] { return probe_scenarios(trial); });
}

std::string flaw_in_state(const Plan& plan, std::span<const double> state) {
  const auto bad = std::ranges::find_if_not(state, mp::is_finite);
  if (bad == state.end()) {
    return "";
  }
  for (const ListSize& list : list_sizes(plan.model.plugin.state())) {
    if (std::isnan(state[list.offset])) {
      return fmt::format(
          "{} became nan: the list was full, at its capacity of {}, or was changed at an index "
          "that it did not have, as by a pop when it was empty",
          list.name, list.capacity);
    }
  }
  if (plan.model.plugin.offers(MP_CALL_EXERCISE) && bad == state.end() - 2) {
    return "exercise_value or basis gave a number that is not finite";
  }
  return fmt::format("{} became {}",
                     all_elements(plan.model.plugin.state())[bad - state.begin()].name,
                     std::isnan(*bad) ? mp::not_a_number() : *bad);
}

std::string recorded_reason(const InstrumentedModel& probe, bool failed_in_step) {
  const mp_probe_record& record = probe.record();
  if (failed_in_step) {
    return record.failure.text[0] != '\0'
               ? printable(static_cast<const char*>(record.failure.text))
               : "the model said so, a sampler had a bad argument, or the step drew too much";
  }
  return "its state is finite, but an output is not" +
         (record.bad_output > 0
              ? ": " + all_elements(probe.plugin().outputs())[record.bad_output - 1].name
              : "");
}

std::vector<std::string> explain_failures(
    const std::function<const Plan&(const FailedPath&)>& plan_of,
    const std::vector<FailedPath>& failures, const std::stop_token& stop) {
  const Stopwatch spent;
  std::vector<std::string> reasons(failures.size());
  std::ranges::transform(failures, reasons.begin(), [&](const FailedPath& failure) {
    return explain_failure(plan_of(failure), failure, spent, stop);
  });
  return reasons;
}

}  // namespace manypaths
