// Calls a model's prepare for each step size of a run, with what it may know of that run.
#pragma once

#include "device/packing.hpp"
#include "model/notices.hpp"

namespace manypaths {

class Preparer {
 public:
  // It keeps references to all three.
  Preparer(const Plugin& plugin, const TimeGrid& grid, const std::vector<NamedTable>& tables);
  Preparer(const Preparer&) = delete;
  Preparer& operator=(const Preparer&) = delete;
  ~Preparer() = default;

  // One row of constants.
  Constants operator()(const Parameters& parameters, Notices* notices = nullptr) const;

  // Writes the row to memory that has room for it, which is quicker.
  void write_row(const Parameters& parameters, ConstantsPiece* row) const;

  // What the first call of prepare is given beside the parameters.
  [[nodiscard]] double first_dt() const { return step_sizes_[0]; }
  [[nodiscard]] const mp_run& run() const { return run_; }

 private:
  const Plugin& plugin_;
  std::vector<double> step_sizes_;
  PackedTables tables_;
  std::vector<mp_grid> grids_;
  std::vector<mp_event_times> events_;
  mp_job job_{};
  mp_run run_{};
};

}  // namespace manypaths
