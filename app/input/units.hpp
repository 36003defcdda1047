// Units of measure, through UDUNITS-2, which the CF conventions take as their reference.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace manypaths {

bool is_known_unit(const std::string& units);

// Whether both are known, and measure the same quantity.
bool are_convertible(const std::string& from, const std::string& to);

// The units must be convertible. Returns false, and changes no bit, if they are the same.
bool convert_units(std::span<double> values, const std::string& from, const std::string& to);
bool convert_units(std::span<float> values, const std::string& from, const std::string& to);

// The seconds from midnight in UTC to a time of day such as "06:30:00 -06:00"; nothing if the text
// is not one.
std::optional<double> seconds_after_midnight(const std::string& clock);

// The days from 1970-01-01 in the calendar that is Julian until October 1582, and then Gregorian;
// nothing if it has no such date.
std::optional<double> standard_calendar_days(int year, int month, int day);

}  // namespace manypaths
