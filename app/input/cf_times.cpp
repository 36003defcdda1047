#include "input/cf_times.hpp"

#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/cf_values.hpp"
#include "input/csv_layout.hpp"
#include "input/units.hpp"

namespace manypaths {
namespace {

constexpr double seconds_a_day = 86400;

struct CalendarDate {
  int year = 0;
  int month = 1;
  int day = 1;
};

// The days from 1970-01-01 of a calendar to one of its dates; nothing if it has no such date.
// UDUNITS knows only the standard calendar.
std::optional<double> days_in_calendar(CalendarDate date, const std::string& calendar) {
  const auto [year, month, day] = date;
  if (std::abs(year) > 30000 || month < 1 || month > 12 || day < 1 || day > 31) {
    return std::nullopt;
  }
  if (is_one_of(calendar, "standard gregorian")) {
    return standard_calendar_days(year, month, day);
  }
  if (calendar == "proleptic_gregorian") {
    const std::chrono::year_month_day own = std::chrono::year(year) / month / day;
    return own.ok() ? std::optional<double>(std::chrono::sys_days(own).time_since_epoch().count())
                    : std::nullopt;
  }
  const bool is_julian = calendar == "julian";
  std::array lengths{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  lengths[1] += is_one_of(calendar, "all_leap 366_day") || (is_julian && year % 4 == 0) ? 1 : 0;
  if (calendar == "360_day") {
    lengths.fill(30);
  }
  if (day > lengths.at(month - 1) || (is_julian && year < 1)) {
    return std::nullopt;
  }
  const int before_year = is_julian ? 365 * (year - 1970) + (year - 1) / 4 - 1969 / 4
                                    : std::reduce(lengths.begin(), lengths.end()) * (year - 1970);
  return before_year + std::reduce(lengths.begin(), lengths.begin() + month - 1) + day - 1;
}

// The seconds from 1970 to the moment after "since". The date is split off here, since it belongs
// to the calendar, and UDUNITS would take 2027-13-01 for some other date.
std::optional<double> read_origin(std::string_view text, const std::string& calendar) {
  CalendarDate date;
  for (int* part : {&date.year, &date.month, &date.day}) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *part);
    if (error != std::errc()) {
      return std::nullopt;
    }
    text.remove_prefix(end - text.data());
    if (part == &date.day || !text.starts_with('-')) {
      break;
    }
    text.remove_prefix(1);
  }
  if (date.year >= 10'000'000) {  // as in 20270301
    date = {date.year / 10000, date.year / 100 % 100, date.year % 100};
  }
  const std::string clock(trim(text.substr(text.starts_with('T') ? 1 : 0)));
  const bool has_hour = !clock.empty() && std::isdigit(static_cast<unsigned char>(clock[0])) != 0;
  const std::optional<double> days = days_in_calendar(date, calendar);
  const std::optional<double> seconds =
      seconds_after_midnight(has_hour ? clock : std::string(trim("00:00:00 " + clock)));
  return days && seconds ? std::optional(*days * seconds_a_day + *seconds) : std::nullopt;
}

// Files also have "Hrs" and "mins", which UDUNITS does not know.
std::optional<double> seconds_in(const std::string& unit) {
  for (const std::string& spelling : {unit, unit.substr(0, unit.find_last_not_of('s') + 1)}) {
    if (double seconds = 1; are_convertible(spelling, "s")) {
      convert_units(std::span(&seconds, 1), spelling, "s");
      return seconds;
    }
  }
  return std::nullopt;
}

// What must be added to a calendar's seconds from 1970, for the date of time 0 to fall at time 0.
double calendar_shift(const std::string& calendar, const std::string& what,
                      const TimeScale& scale) {
  const double days = std::floor(read_date(scale.today).value_or(0) / seconds_a_day);
  const std::chrono::year_month_day today{
      std::chrono::sys_days(std::chrono::days(static_cast<int>(days)))};
  const std::optional<double> own = days_in_calendar(
      {static_cast<int>(today.year()), static_cast<int>(static_cast<unsigned>(today.month())),
       static_cast<int>(static_cast<unsigned>(today.day()))},
      calendar);
  if (!own) {
    refuse("{} has the calendar {}, which lacks the date {}; give --today a date that it has", what,
           calendar, scale.today);
  }
  return (days - *own) * seconds_a_day;
}

struct TimeUnits {
  explicit TimeUnits(const StoredVariable& variable) : written(variable.text("units")) {
    const std::string lower = lower_case(written);
    const std::size_t since = std::min(lower.find(" since "), lower.find(" after "));
    step = trim(std::string_view(lower).substr(0, since));
    origin = since == std::string::npos ? "" : trim(std::string_view(written).substr(since + 7));
  }

  [[nodiscard]] bool counts_years() const { return is_one_of(step, "year years yr yrs y"); }
  [[nodiscard]] bool counts_months() const { return is_one_of(step, "month months"); }

  std::string written;
  std::string step;    // in lower case
  std::string origin;  // empty for durations
};

// UDUNITS' year has 365.242 days, which few who write "years since" or "months since" mean.
void convert_dates(std::span<double> nodes, const TimeUnits& units, const std::string& calendar,
                   const std::string& what, const TimeScale& scale) {
  if (!is_one_of(calendar,
                 "standard gregorian proleptic_gregorian julian noleap 365_day all_leap 366_day "
                 "360_day")) {
    refuse("{} has the calendar {}, whose dates cannot be counted; save durations, such as days",
           what, quote(calendar));
  }
  std::optional<double> step = seconds_in(units.step);
  if (units.counts_years() || units.counts_months()) {
    if (calendar != "360_day") {
      refuse("{} is in {}, but months and years differ in length; save days since that date", what,
             quote(units.written));
    }
    step = (units.counts_years() ? 360 : 30) * seconds_a_day;
  }
  const std::optional<double> origin = read_origin(units.origin, calendar);
  if (!step || !origin) {
    refuse("{} is in {}, but {}; give it units such as 'days since 2027-03-01 06:00 +01:00'", what,
           quote(units.written),
           step ? fmt::format("{} is no moment of the {} calendar", quote(units.origin), calendar)
                : quote(units.step) + " is no unit of time");
  }
  const double shift = calendar_shift(calendar, what, scale);
  const std::string each = "each time of " + what;
  for (double& node : nodes) {
    node = scale.time_of(*origin + node * *step + shift, each);
  }
}

// Years have 365 days, as the model's do.
void convert_durations(std::span<double> nodes, const TimeUnits& units, const std::string& what,
                       const TimeScale& scale) {
  const double year = TimeScale{}.unit();
  const std::optional<double> step = units.counts_years()    ? year
                                     : units.counts_months() ? year / 12
                                                             : seconds_in(units.step);
  if (!step) {
    refuse(
        "{} is in {}, which is no unit of time; give it units such as 'hours' or 'days since "
        "2027-03-01', or none if it is in the model's",
        what, quote(units.written));
  }
  if (*step == year && scale.unit() == year) {
    return;
  }
  if (scale.declared_unit == 0 && scale.today.empty()) {
    refuse(
        "{} is in {}, and the model does not say what its time is in; give the model a time_unit, "
        "or remove the attribute units",
        what, quote(units.written));
  }
  for (double& node : nodes) {
    node = node * *step / scale.unit();
  }
}

}  // namespace

bool holds_dates(const StoredVariable& variable) { return !TimeUnits(variable).origin.empty(); }

std::vector<double> decode_times(const StoredVariable& variable, const std::string& what,
                                 const TimeScale& scale, Diagnostics& notes) {
  std::vector<double> times;
  const std::string one = "a time of " + what;
  if (variable.type.kind == 'U') {
    for (const std::string& text : variable.read_texts()) {
      times.push_back(parse_time(text, one, scale));
    }
    return times;
  }
  times = decode_nodes(variable, what);
  const TimeUnits units(variable);
  const std::string calendar = lower_case(variable.text("calendar"));
  if (units.step.empty() || units.step == "1") {
    for (double& time : times) {
      time = scale.plain_time(time, one);
    }
    return times;
  }
  if (scale.is_dimensionless()) {
    refuse("{} is in {}, but the model's time has no unit; save plain numbers, without units", what,
           quote(units.written));
  }
  if (units.origin.empty()) {
    convert_durations(times, units, what, scale);
  } else {
    convert_dates(times, units, calendar.empty() ? "standard" : calendar, what, scale);
  }
  notes.note(
      codes::converted_time,
      fmt::format("{} was converted to the model's time from {}{}", what, quote(units.written),
                  calendar.empty() ? "" : ", in the " + calendar + " calendar"));
  return times;
}

}  // namespace manypaths
