#include "input/cf_times.hpp"

#include <map>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/csv_layout.hpp"

namespace manypaths {
namespace {

std::optional<double> seconds_in(std::string_view unit) {
  static const std::map<std::string, double> units{{"nanosecond nanoseconds ns", 1e-9},
                                                   {"microsecond microseconds us", 1e-6},
                                                   {"millisecond milliseconds ms", 1e-3},
                                                   {"second seconds sec secs s", 1},
                                                   {"minute minutes min mins", 60},
                                                   {"hour hours hr hrs h", 3600},
                                                   {"day days d", 86400},
                                                   {"week weeks", 7 * 86400}};
  for (const auto& [names, seconds] : units) {
    if (is_one_of(std::string(trim(unit)), names)) {
      return seconds;
    }
  }
  return std::nullopt;
}

}  // namespace

void convert_cf_times(std::span<double> nodes, const CfTimeUnits& given, const std::string& table,
                      const TimeScale& scale, Diagnostics& notes) {
  const std::string units = lower_case(given.units);
  const std::size_t since = units.find(" since ");
  const bool are_dates = since != std::string::npos;
  const std::optional<double> unit = seconds_in(units.substr(0, since));
  const auto leave = [&](const std::string& remedy) {
    notes.warn(
        "table_time_units",
        fmt::format("the times of the table {} are taken as they stand, in {}; to convert them, {}",
                    table, quote(given.units), remedy),
        {table});
  };
  if (!are_dates && !unit) {
    const bool is_in_years =
        is_one_of(units, "year years yr") && scale.unit() == TimeScale{}.unit();
    if (!units.empty() && units != "1" && !is_in_years) {
      leave("give them units such as 'hours' or 'days since 2027-03-01'");
    }
    return;
  }
  if (scale.declared_unit == 0 && (!are_dates || scale.today.empty())) {
    leave(fmt::format("give the model a time_unit{}", are_dates ? ", and the run --today" : ""));
    return;
  }
  const std::optional<double> start =
      are_dates ? read_date(trim(given.units.substr(since + 7))) : 0;
  const std::string calendar = lower_case(given.calendar);
  const bool is_gregorian = !are_dates || calendar == "proleptic_gregorian" ||
                            ((calendar.empty() || is_one_of(calendar, "standard gregorian")) &&
                             start >= read_date("1582-10-15"));
  if (!unit || !start || !is_gregorian) {
    refuse(
        "the times of the table {} are in {}{}, and only weeks or less since a Gregorian date in "
        "UTC can be converted; save plain numbers",
        table, quote(given.units), calendar.empty() ? "" : " of the calendar " + quote(calendar));
  }
  const std::string what = "each time of the table " + table;
  for (double& node : nodes) {
    node = are_dates ? scale.time_of(*start + node * *unit, what) : node * *unit / scale.unit();
  }
}

}  // namespace manypaths
