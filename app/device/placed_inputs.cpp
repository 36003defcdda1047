#include "device/placed_inputs.hpp"

#include "device/jobs.hpp"

namespace manypaths {

PlacedInputs::PlacedInputs(const Simulation& simulation, Backend* backend,
                           const PlacedInputs* earlier)
    : simulation_(&simulation),
      rest_(std::make_shared<Placed<Rest>>(Rest{PackedCalendar(simulation)})),
      job_(blank_job(simulation,
                     backend != nullptr ? backend->features(simulation) : cpu_features(simulation),
                     nullptr)) {
  job_.constants = rest_->placer(backend)(std::as_bytes(std::span(simulation.constants)));

  if (earlier != nullptr && earlier->job_.features == job_.features &&
      earlier->job_.level == job_.level && earlier->job_.last_step == job_.last_step) {
    tables_ = earlier->tables_;
    job_.tables = earlier->job_.tables;
  } else {
    place_tables(backend);
  }
  job_.host_tables = tables_->packed.numbers.data();
  job_.table_numbers = tables_->packed.numbers.size();
  job_.table_index = tables_->packed.index();

  if (earlier != nullptr) {
    grids_ = earlier->grids_;
  } else {
    grids_ = std::make_shared<Placed<std::vector<mp_grid>>>();
    grids_->packed = pack_grids(simulation.plugin, simulation.tables, grids_->placer(backend));
  }
  job_.grids = grids_->packed.empty() ? nullptr : grids_->packed.data();

  // Even steps have a calendar too, for the code that always follows one.
  Rest& rest = rest_->packed;
  job_.calendar = rest.calendar.placed(rest_->placer(backend));
  if (const ExerciseRule& rule = simulation.exercise; !rule.coefficients.empty()) {
    rest.exercise_rule = rule.to_apply();
    job_.exercise_rule = static_cast<const double*>(
        rest_->placer(backend)(std::as_bytes(std::span(rest.exercise_rule))));
    job_.rule_numbers = rule.scenario_numbers();
  }
  if (simulation.group_sums() > 0) {
    rest.meshes = pack_meshes(simulation, rest.edges, rest_->placer(backend));
    job_.tallies = simulation.tally_grouping();
    job_.tallies.meshes = rest.meshes.data();
  }
}

// The constant bank takes as much of the index as it has room for.
void PlacedInputs::place_tables(Backend* backend) {
  tables_ = std::make_shared<Placed<PackedTables>>();
  PackedTables& tables = tables_->packed;
  mp_job on_host = job_;
  on_host.calendar = rest_->packed.calendar.placed();
  const bool is_for_gpu = backend != nullptr && !backend->uses_host_memory();
  tables = pack_tables(simulation_->plugin, simulation_->tables, is_for_gpu ? &on_host : nullptr);
  const auto fits = [&] {
    return (job_.features & MP_FEATURE_CONSTANT_BANK) == 0 ||
           tables.numbers.size() <= MP_BANK_TABLE_NUMBERS;
  };
  if (!fits()) {
    tables = pack_tables(simulation_->plugin, simulation_->tables);
  }
  if (!fits()) {
    tables.numbers.resize(tables.plain_count);
  }
  job_.tables = static_cast<const double*>(
      tables_->placer(backend)(std::as_bytes(std::span(tables.numbers))));
}

}  // namespace manypaths
