#include "device/preparer.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace manypaths {

Preparer::Preparer(const Plugin& plugin, const TimeGrid& grid,
                   const std::vector<NamedTable>& tables)
    : plugin_(plugin),
      step_sizes_(grid.calendar.empty() ? std::vector{grid.dt}
                                        : grid.calendar.sizes_of_constant_sets()) {
  step_sizes_.resize(constant_sets(plugin, grid));
  run_.horizon = grid.horizon();
  if (plugin.calendar().takes_run == 0) {
    return;
  }
  tables_ = pack_tables(plugin, tables);
  grids_ = pack_grids(plugin, tables);
  job_.tables = tables_.numbers.data();
  job_.table_index = tables_.index();
  job_.grids = grids_.empty() ? nullptr : grids_.data();
  const EventTimes& given = grid.calendar.events();
  for (const mp_event& event : plugin.events()) {
    const auto found = given.find(event.name);
    events_.push_back(found == given.end()
                          ? mp_event_times{}
                          : mp_event_times{found->second.data(), found->second.size()});
  }
  run_ = {grid.horizon(), grid.last_step(), events_.data(), &job_};
}

Constants Preparer::operator()(const Parameters& parameters, Notices* notices) const {
  Constants row;
  for (const double dt : step_sizes_) {
    std::ranges::copy(notices != nullptr ? notices->prepare(plugin_, parameters, dt, &run_)
                                         : prepare_constants(plugin_, parameters, dt, &run_),
                      std::back_inserter(row));
  }
  return row;
}

void Preparer::write_row(const Parameters& parameters, ConstantsPiece* row) const {
  for (const double dt : step_sizes_) {
    row = write_constants(plugin_, parameters, dt, &run_, row);
  }
}

}  // namespace manypaths
