// Moments of the Gregorian calendar, as seconds since 1970 in UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace manypaths {

inline constexpr double day_seconds = 86400;
inline constexpr double year_seconds = 365 * day_seconds;

// Reads 2027-03-15, 2027/03/15 or 15-Mar-2027, which may go on as T06:30 or 06:30:15.5. Forms such
// as 03/04/2027 are ambiguous, and give nothing.
std::optional<double> read_date(std::string_view text);

// As 2027-03-15, with the hour unless that is midnight.
std::string write_date(double seconds);

// Where a count of months from the last day of a month ends: on the same day, or on the last.
enum class MonthEnd : std::uint8_t { same_day, last_day };

// A day that the later month lacks becomes its last. A fraction is one of the month that follows.
double add_months(double seconds, double months, MonthEnd rule = MonthEnd::same_day);

}  // namespace manypaths
