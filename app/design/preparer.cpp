#include "design/preparer.hpp"

#include <algorithm>

#include "core/numbers.hpp"

namespace manypaths {

Preparer::Preparer(const Simulation& simulation, const Plugin& plugin)
    : plugin_(plugin),
      step_sizes_(simulation.calendar.empty() ? std::vector{simulation.dt}
                                              : simulation.calendar.sizes_of_constant_sets()) {
  step_sizes_.resize(simulation.constant_sets());
  run_.horizon = simulation.horizon();
  if (plugin.calendar().takes_run == 0) {
    return;
  }
  tables_ = pack_tables(plugin, simulation.tables);
  grids_ = pack_grids(plugin, simulation.tables);
  job_.tables = tables_.numbers.data();
  job_.table_index = tables_.index();
  job_.grids = grids_.empty() ? nullptr : grids_.data();
  const EventTimes& given = simulation.calendar.events();
  for (const mp_event& event : plugin.events()) {
    const auto found = given.find(event.name);
    events_.push_back(found == given.end()
                          ? mp_event_times{}
                          : mp_event_times{found->second.data(), found->second.size()});
  }
  run_ = {simulation.horizon(), simulation.last_step(), events_.data(), &job_};
}

std::string Preparer::find_layout(const Parameters& parameters) const {
  std::string layout(divide_up(plugin_.table().constants_bytes, sizeof(double)), 'o');
  mp_message message{};
  plugin_.check(plugin_.extension<mp_adjoint>(MP_EXTENSION_ADJOINT)
                    ->find_layout(parameters.lengths.data(), parameters.values.data(),
                                  step_sizes_[0], &run_, layout.data(), &message),
                message);
  return layout;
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

}  // namespace manypaths
