#include "device/placed_inputs.hpp"

#include "device/gpu_grids.hpp"
#include "device/jobs.hpp"

namespace manypaths {

PlacedInputs::PlacedInputs(const PathProgram& program, Backend* backend,
                           const PlacedInputs* earlier)
    : program_(&program),
      rest_(std::make_shared<Placed<Rest>>(Rest{PackedCalendar(program)})),
      job_(blank_job(program,
                     backend != nullptr ? backend->features(program) : cpu_features(program),
                     nullptr)) {
  job_.constants = rest_->placer(backend)(std::as_bytes(std::span(*program.constants)));

  bool shares_tables = earlier != nullptr;
  bool shares_grids = earlier != nullptr;
  for (std::size_t i = 0; i < program.tables.size(); ++i) {
    const InputTable& table = program.tables[i].table;
    values_.push_back(table.values.data());
    if (earlier != nullptr && earlier->values_[i] != values_[i]) {
      (goes_as_grid(program.plugin, i, table) ? shares_grids : shares_tables) = false;
    }
  }

  if (shares_tables && earlier->job_.features == job_.features &&
      earlier->job_.level == job_.level && earlier->job_.last_step == job_.last_step) {
    tables_ = earlier->tables_;
    job_.tables = earlier->job_.tables;
  } else {
    place_tables(backend);
  }
  job_.host_tables = tables_->packed.numbers.data();
  job_.table_numbers = tables_->packed.numbers.size();
  job_.table_index = tables_->packed.index();

  if (shares_grids) {
    grids_ = earlier->grids_;
  } else {
    grids_ = std::make_shared<Placed<std::vector<mp_grid>>>();
    grids_->packed = pack_grids(program.plugin, program.tables, grids_->placer(backend));
    if (backend != nullptr && !backend->uses_host_memory()) {
      add_kernel_parts(grids_->packed, program, grids_->placer(backend));
    }
  }
  job_.grids = grids_->packed.empty() ? nullptr : grids_->packed.data();

  // Even steps have a calendar too, for the code that always follows one.
  Rest& rest = rest_->packed;
  job_.calendar = rest.calendar.placed(rest_->placer(backend));
  if (!program.rule.empty()) {
    job_.rule =
        static_cast<const double*>(rest_->placer(backend)(std::as_bytes(std::span(program.rule))));
    job_.rule_numbers = program.rule.size() / program.scenarios;
  }
  if (program.scores.sums > 0) {
    rest.meshes = pack_meshes(program, rest.edges, rest_->placer(backend));
    job_.scores = program.scores;
    job_.scores.meshes = rest.meshes.data();
  }
}

// The constant bank takes as much of the index as it has room for.
void PlacedInputs::place_tables(Backend* backend) {
  tables_ = std::make_shared<Placed<PackedTables>>();
  PackedTables& tables = tables_->packed;
  mp_job on_host = job_;
  on_host.calendar = rest_->packed.calendar.placed();
  const bool is_for_gpu = backend != nullptr && !backend->uses_host_memory();
  tables = pack_tables(program_->plugin, program_->tables, is_for_gpu ? &on_host : nullptr);
  const auto fits = [&] {
    return (job_.features & MP_FEATURE_CONSTANT_BANK) == 0 ||
           tables.numbers.size() <= MP_BANK_TABLE_NUMBERS;
  };
  if (!fits()) {
    tables = pack_tables(program_->plugin, program_->tables);
  }
  if (!fits()) {
    tables.numbers.resize(tables.plain_count);
  }
  job_.tables = static_cast<const double*>(
      tables_->placer(backend)(std::as_bytes(std::span(tables.numbers))));
}

}  // namespace manypaths
