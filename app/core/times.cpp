#include "core/times.hpp"

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

constexpr double day_seconds = 86400;

// Both take what they read from the front of the text.
bool take_word(std::string_view& text, std::string_view word) {
  const bool is_there = text.starts_with(word);
  text.remove_prefix(is_there ? word.size() : 0);
  return is_there;
}

template <class Number>
bool take_number(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() && std::isfinite(static_cast<double>(number));
}

// In seconds. A month is a twelfth of a year, whatever the date.
std::optional<double> read_tenor(std::string_view text) {
  constexpr std::string_view letters = "shdwmy";
  constexpr std::array lengths{
      1.0, 3600.0, day_seconds, 7 * day_seconds, 365 * day_seconds / 12, 365 * day_seconds};
  const std::string lower = lower_case(text);
  double seconds = 0;
  for (text = lower; !text.empty(); text.remove_prefix(1)) {
    double count = 0;
    if (!take_number(text, count) || count < 0) {
      return std::nullopt;
    }
    text = trim(text);
    if (text.empty() || letters.find(text[0]) == std::string_view::npos) {
      return std::nullopt;
    }
    seconds += count * lengths.at(letters.find(text[0]));
  }
  return lower.empty() ? std::nullopt : std::optional(seconds);
}

std::optional<double> read_fraction(std::string_view text) {
  double above = 0;
  double below = 0;
  const bool is_one = take_number(text, above) && take_word(text, "/") &&
                      take_number(text, below) && text.empty() && std::isfinite(above / below);
  return is_one ? std::optional(above / below) : std::nullopt;
}

}  // namespace

double TimeScale::time_of(double seconds, std::string_view what) const {
  const std::optional<double> start = read_date(today);
  if (!start) {
    refuse("{} is a date, which needs --today to say when time 0 is", what);
  }
  return (seconds - *start) / unit();
}

double TimeScale::plain_time(double number, std::string_view what) const {
  const std::optional<double> start = read_date(today);
  if (!start || unit() < day_seconds) {
    return number;
  }
  const double this_year = 1970 + *start / day_seconds / 365.25;
  for (const double year :
       {1900 + number / 365.25, number / 10000, unit() > 7 * day_seconds ? number : 0}) {
    if (year > this_year - 10 && year < this_year + 100) {
      refuse(
          "{} is {}, which looks like a date that has become a number; write dates as 2027-03-19, "
          "or a tenor if so long a time is meant",
          what, number);
    }
  }
  return number;
}

std::optional<double> read_date(std::string_view text) {
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  if (text.find('-') != 4 ||
      !(take_number(text, year) && take_word(text, "-") && take_number(text, month) &&
        take_word(text, "-") && take_number(text, day) && month <= 12 && day <= 31)) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(month), std::chrono::day(day)};
  unsigned hour = 0;
  unsigned minute = 0;
  double second = 0;
  if ((take_word(text, "T") || take_word(text, " ")) &&
      !(take_number(text, hour) && (!take_word(text, ":") || take_number(text, minute)) &&
        (!take_word(text, ":") || take_number(text, second)))) {
    return std::nullopt;
  }
  text = trim(text);
  const bool is_utc = text.empty() || text == "Z" || text == "UTC" || text == "+00:00";
  if (!date.ok() || !is_utc || hour > 23 || minute > 59 || second < 0 || second >= 60) {
    return std::nullopt;
  }
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return days * day_seconds + 3600.0 * hour + 60.0 * minute + second;
}

bool is_month_and_year(std::string_view text) {
  unsigned first = 0;
  unsigned second = 0;
  if (!(take_number(text, first) && take_word(text, "/") && take_number(text, second) &&
        text.empty())) {
    return false;
  }
  const auto [month, year] = std::minmax(first, second);
  return month >= 1 && month <= 12 && year >= 1800 && year <= 2200;
}

bool is_written_time(std::string_view text) {
  return read_fraction(text) || read_tenor(text) || read_date(text);
}

double parse_time(std::string_view text, std::string_view what, const TimeScale& scale) {
  text = trim(text);
  if (const std::optional<double> seconds = read_date(text)) {
    return scale.time_of(*seconds, fmt::format("{}, {},", what, text));
  }
  if (const std::optional<double> seconds = read_tenor(text)) {
    if (scale.unit() < day_seconds && text.find('m') != std::string_view::npos) {
      refuse("{} is {}, which could be minutes or months; write a number, or M for months", what,
             quote(text));
    }
    return *seconds / scale.unit();
  }
  if (const std::optional<double> fraction = read_fraction(text)) {
    return *fraction;
  }
  std::string_view rest = text;
  take_word(rest, "+");
  if (double number = 0; take_number(rest, number) && rest.empty()) {
    return scale.plain_time(number, what);
  }
  refuse(
      "{} is {}, but must be a finite number, or a time such as 1/365, 3M or 2027-03-15, with any "
      "hour in UTC",
      what, quote(text));
}

}  // namespace manypaths
