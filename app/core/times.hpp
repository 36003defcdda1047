// Times as users write them: a number, a fraction (1/365), a tenor (3M, 1Y6M) or a date.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/dates.hpp"

namespace manypaths {

// What turns tenors and dates into a model's time.
struct TimeScale {
  std::string today;         // the date of time 0; empty if it is not known
  double declared_unit = 0;  // in seconds; 0 stands for a year of 365 days

  // A model may declare that its time has no unit, by a negative one.
  [[nodiscard]] bool is_dimensionless() const { return declared_unit < 0; }
  [[nodiscard]] double unit() const { return declared_unit > 0 ? declared_unit : year_seconds; }
  [[nodiscard]] std::string unit_name() const;  // such as "days"

  // The time of a moment in seconds since 1970. `what` names it if there is no date for time 0.
  [[nodiscard]] double time_of(double seconds, std::string_view what) const;

  // A time for a message: its date if that is known, and otherwise its number.
  [[nodiscard]] std::string describe(double time) const;

  // Returns the number, unless it is a date near today: as a spreadsheet's count of days, or as
  // 20270315. Where the unit is shorter than a day, such numbers are ordinary times.
  [[nodiscard]] double plain_time(double number, std::string_view what) const;

  // Whether these rising times lie further from 0 than from each other, and start where calendar
  // years, a spreadsheet's dates, dates such as 20270315 or Unix times do.
  [[nodiscard]] bool could_be_dates(std::span<const double> times) const;
};

// Reads 3M, 1Y6M, 1.5 months, 2 Yr or ON.
struct Tenor {
  static std::optional<Tenor> read(std::string_view text);

  double months = 0;         // with 12 for each year
  double seconds = 0;        // beyond the months
  double total_seconds = 0;  // where a year is 365 days, and a month a twelfth of that
};

// The length of a step. Given today's date, one of months or years varies with the calendar.
class Duration {
 public:
  explicit Duration(double length) : length_(length) {}
  Duration(std::string_view text, std::string_view what, const TimeScale& scale);

  [[nodiscard]] bool varies() const { return tenor_.months > 0; }

  // The length of the one that starts at time 0.
  [[nodiscard]] double length() const { return length_; }

  // The time at which so many of them end, counted from `start`.
  [[nodiscard]] double after(double start, double count, MonthEnd rule = MonthEnd::same_day) const;

  // Their mean length between two times.
  [[nodiscard]] double mean_between(double start, double end) const;

 private:
  double length_;
  Tenor tenor_;  // empty unless it varies
  double today_ = 0;
  double unit_ = 0;
};

// Whether the text is a fraction, a tenor or a date.
bool is_written_time(std::string_view text);

// `what` names the value in an error. Given today's date, months and years are the calendar's.
double parse_time(std::string_view text, std::string_view what, const TimeScale& scale);

// Whether a fraction could as well be one, such as 1/2024 or 2024/01.
bool is_month_and_year(std::string_view text);

}  // namespace manypaths
