#include "plan/filter_data.hpp"

#include "core/errors.hpp"
#include "core/time_reader.hpp"
#include "input/data_file.hpp"
#include "plan/time_grid.hpp"

namespace manypaths {
namespace {

double choose_start(const RunSpec& spec, const Observations& data, Simulation& simulation) {
  const TimeScale scale = time_scale_of(simulation);
  const std::vector<double> times = data.rows.column(0);
  if (spec.start.empty() && !data.has_dates &&
      (data.could_be_dates || scale.could_be_dates(times))) {
    refuse(
        "{}: the first time is {}, which looks like a year or a date, and the paths would begin "
        "long before, at 0; say when they begin with --start TIME",
        data.place(0), times[0]);
  }
  const double start =
      spec.start.empty() ? 0 : read_time(spec.start, "--start", scale, simulation.notes);
  if (start != 0 && data.is_rescaled && !Tenor::read(spec.start) && !read_date(spec.start)) {
    refuse(
        "--start is {}, which could be in the model's {} or in the unit of the data's times; write "
        "it with its unit, such as 3W or 21D",
        spec.start, scale.unit_name());
  }
  if (times[0] < start) {
    refuse("{}: the time is {}, but the model starts at {}; give an earlier --start", data.place(0),
           scale.describe(times[0]), scale.describe(start));
  }
  return start;
}

}  // namespace

void read_filter_data(const RunSpec& spec, Simulation& simulation) {
  const TimeScale scale = time_scale_of(simulation);
  const std::vector<std::string>& names = simulation.data.names;
  const Observations data = spec.data
                                ? take_data(*spec.data, names, scale, simulation.notes)
                                : read_data_file(spec.data_file, names, scale, simulation.notes);
  for (std::size_t row = 0; row < data.rows.rows; ++row) {
    std::ranges::copy(data.rows.row(row).subspan(1), std::back_inserter(simulation.data.values));
  }
  choose_filter_steps(spec, choose_start(spec, data, simulation), data.rows.column(0), simulation);
}

}  // namespace manypaths
