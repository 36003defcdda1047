#include "plan/probing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "core/clock.hpp"
#include "exec/engine.hpp"
#include "exec/path_sample.hpp"
#include "exec/pilot.hpp"
#include "plan/trial_sets.hpp"

namespace manypaths {
namespace {

bool has_given_table(const Simulation& simulation) {
  return std::ranges::any_of(simulation.tables,
                             [](const NamedTable& named) { return named.table.size() > 1; });
}

// A few far paths leave any table, so only a share that can move a mean is worth a warning. The
// shares are the largest of any scenario, for each axis of each table.
using EdgeShares = std::vector<std::array<double, MP_MAX_AXES>>;

void warn_of_edges(const EdgeShares& shares, Simulation& simulation) {
  for (std::size_t i = 0; i < simulation.tables.size(); ++i) {
    const NamedTable& named = simulation.tables[i];
    for (std::size_t axis = 0; axis < named.axes.size(); ++axis) {
      const std::vector<double>& nodes = named.table.axes[axis].nodes;
      if (shares[i][axis] > 0.01) {
        simulation.notes.warn(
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

void warn_of_step_check(const mp_probe_record& record, Simulation& simulation) {
  const Simulation& paired =
      simulation.is_multilevel() ? simulation.level_simulations[1] : simulation;
  const Constants& halved = paired.variant(paired.half_step_variant()).constants;
  const bool prepare_ignores_dt = std::ranges::equal(
      simulation.constants, halved, {}, &ConstantsPiece::bytes, &ConstantsPiece::bytes);
  const char* cause = record.step_number_reads > 0
                          ? "depends on step(), which counts twice as far at half the step"
                      : record.clock_reads == 0 && prepare_ignores_dt ? "does not depend on dt"
                                                                      : nullptr;
  if (cause != nullptr) {
    simulation.notes.warn(
        codes::step_check_invalid,
        fmt::format("{} compares two different models, so its verdict means nothing: the "
                    "step {}; write it in terms of time(), dt() and events",
                    simulation.is_multilevel() ? "--total-error" : "--check-step", cause));
  }
}

std::string explain_failure(const Simulation& simulation, const FailedPath& failure,
                            const Stopwatch& spent, const std::stop_token& stop) {
  constexpr double most_seconds = 2;
  const Probe probe(simulation.plugin);
  TracedPath path(simulation, probe.plugin(), failure.scenario, failure.position);
  if (simulation.initial && path.status() == MP_FAILED) {
    return "it had already failed in the initial states";
  }
  std::string flaw = flaw_in_state(simulation, path.state());
  bool has_reason = probe.record().failure.text[0] != '\0';
  while (path.has_steps_left()) {
    if (spent.seconds() > most_seconds || stop.stop_requested()) {
      return "";
    }
    path.step();
    // The first flaw is the cause, unless the state recovers. It may fail a sampler later on.
    if (std::string now = flaw_in_state(simulation, path.state()); now.empty() || flaw.empty()) {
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

Probe::Probe(const Plugin& plugin)
    : extension_(plugin.extension<mp_probe>(MP_EXTENSION_PROBE)),
      plugin_(plugin.probed()),
      lookups_(plugin.tables().size()) {
  record_.lookups = lookups_.data();
  extension_->record_into(&record_);
}

Probe::~Probe() { extension_->record_into(nullptr); }

void note_model_behaviour(Simulation& simulation, const Resources& resources) {
  const bool halves_step = simulation.check_step || simulation.is_multilevel();
  if (!halves_step && !has_given_table(simulation)) {
    return;
  }
  const std::size_t scenarios = simulation.scenarios.rows;
  const std::uint64_t path_steps = has_given_table(simulation) ? 1 << 18 : 1 << 12;
  EdgeShares shares(simulation.tables.size());
  mp_probe_record reads{};
  std::mutex mutex;
  share_trials(simulation, resources, scenarios, [&](std::size_t scenario) {
    const Probe probe(simulation.plugin);
    // A probed path is slow, so a long run of few paths gets only one.
    const std::uint64_t least = std::clamp<std::uint64_t>(simulation.paths / 64, 1, 4);
    Simulation trial =
        pilot_of(simulation, scenario, 1,
                 std::clamp<std::uint64_t>(path_steps / scenarios / simulation.steps, least, 1024));
    trial.plugin = probe.plugin();
    sample_paths(trial, trial_resources(resources));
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
  warn_of_edges(shares, simulation);
  if (halves_step) {
    warn_of_step_check(reads, simulation);
  }
}

std::string flaw_in_state(const Simulation& simulation, std::span<const double> state) {
  const auto bad = std::ranges::find_if_not(state, mp::is_finite);
  if (bad == state.end()) {
    return "";
  }
  for (const ListSize& list : list_sizes(simulation.plugin.state())) {
    if (std::isnan(state[list.offset])) {
      return fmt::format(
          "{} became nan: the list was full, at its capacity of {}, or was changed at an index "
          "that it did not have, as by a pop when it was empty",
          list.name, list.capacity);
    }
  }
  if (simulation.plugin.offers(MP_CALL_EXERCISE) && bad == state.end() - 2) {
    return "exercise_value or basis gave a number that is not finite";
  }
  return fmt::format("{} became {}",
                     all_elements(simulation.plugin.state())[bad - state.begin()].name,
                     std::isnan(*bad) ? mp::not_a_number() : *bad);
}

std::string recorded_reason(const Probe& probe, bool failed_in_step) {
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
    const std::function<const Simulation&(const FailedPath&)>& simulation_of,
    const std::vector<FailedPath>& failures, const std::stop_token& stop) {
  const Stopwatch spent;
  std::vector<std::string> reasons(failures.size());
  std::ranges::transform(failures, reasons.begin(), [&](const FailedPath& failure) {
    return explain_failure(simulation_of(failure), failure, spent, stop);
  });
  return reasons;
}

}  // namespace manypaths
