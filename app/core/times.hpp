// Times as users write them: a number, a fraction (1/365), a tenor (3M, 1Y6M) or an ISO date.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace manypaths {

// What turns tenors and dates into a model's time.
struct TimeScale {
  std::string today;         // the date of time 0; empty if it is not known
  double declared_unit = 0;  // in seconds; 0 stands for a year of 365 days

  // A model may declare that its time has no unit, by a negative one.
  [[nodiscard]] bool is_dimensionless() const { return declared_unit < 0; }
  [[nodiscard]] double unit() const { return declared_unit > 0 ? declared_unit : 365 * 86400; }

  // The time of a moment in seconds since 1970. `what` names it if there is no date for time 0.
  [[nodiscard]] double time_of(double seconds, std::string_view what) const;

  // Returns the number, unless it is a date near today: as a spreadsheet's count of days, or as
  // 20270315. Where the unit is shorter than a day, such numbers are ordinary times.
  [[nodiscard]] double plain_time(double number, std::string_view what) const;
};

// Seconds since 1970 for 2027-03-15, which may go on as T06:30 or 06:30:15.5, in UTC.
std::optional<double> read_date(std::string_view text);

// Whether the text is a fraction, a tenor or a date.
bool is_written_time(std::string_view text);

// `what` names the value in an error.
double parse_time(std::string_view text, std::string_view what, const TimeScale& scale);

// Whether a fraction could as well be one, such as 1/2024 or 2024/01.
bool is_month_and_year(std::string_view text);

}  // namespace manypaths
