#include "core/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/scanning.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

namespace chrono = std::chrono;

// The calendar repeats after 400 years.
constexpr double cycle_months = 4800;
constexpr double cycle_seconds = 146097 * day_seconds;

double seconds_of(chrono::year_month_day date) {
  return static_cast<double>(chrono::sys_days(date).time_since_epoch().count()) * day_seconds;
}

chrono::year_month_day day_of(double seconds) {
  return chrono::sys_days(chrono::days(std::llround(std::floor(seconds / day_seconds))));
}

bool take_month_name(std::string_view& text, unsigned& month) {
  constexpr std::string_view names = "jan feb mar apr may jun jul aug sep oct nov dec ";
  const std::size_t place = names.find(lower_case(text.substr(0, 3)) + " ");
  month = static_cast<unsigned>(place / 4 + 1);
  if (text.size() < 3 || place == std::string_view::npos) {
    return false;
  }
  text.remove_prefix(3);
  return true;
}

std::optional<chrono::year_month_day> take_day(std::string_view& text) {
  const std::size_t digits = text.find_first_not_of("0123456789");
  if (digits == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view mark = text.substr(digits, 1);
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  const bool is_read = digits == 4
                           ? (mark == "-" || mark == "/") && take_number(text, year) &&
                                 take_word(text, mark) && take_number(text, month) &&
                                 take_word(text, mark) && take_number(text, day)
                           : (mark == "-" || mark == " ") && take_number(text, day) &&
                                 take_word(text, mark) && take_month_name(text, month) &&
                                 take_word(text, mark) && take_number(text, year) && year >= 1000;
  const chrono::year_month_day date{chrono::year(static_cast<int>(year)), chrono::month(month),
                                    chrono::day(day)};
  return is_read && year <= 9999 && month <= 12 && day <= 31 && date.ok() ? std::optional(date)
                                                                          : std::nullopt;
}

double add_whole_months(double seconds, double months, MonthEnd rule) {
  const double start = std::fmod(seconds, cycle_seconds);
  const double within_cycle = std::fmod(months, cycle_months);
  const chrono::year_month_day first = day_of(start);
  const chrono::year_month_day_last end =
      (first.year() / first.month() + chrono::months(std::lround(within_cycle))) / chrono::last;
  const bool keeps_end =
      rule == MonthEnd::last_day && day_of(start + day_seconds).day() < first.day();
  const chrono::day day = keeps_end ? end.day() : std::min(first.day(), end.day());
  return seconds + (seconds_of(end.year() / end.month() / day) - seconds_of(first)) +
         (months - within_cycle) / cycle_months * cycle_seconds;
}

}  // namespace

std::optional<double> read_date(std::string_view text) {
  const std::optional<chrono::year_month_day> date = take_day(text);
  unsigned hour = 0;
  unsigned minute = 0;
  double second = 0;
  if (!date || ((take_word(text, "T") || take_word(text, " ")) &&
                !(take_number(text, hour) && (!take_word(text, ":") || take_number(text, minute)) &&
                  (!take_word(text, ":") || take_number(text, second))))) {
    return std::nullopt;
  }
  text = trim(text);
  const bool is_utc = text.empty() || text == "Z" || text == "UTC" || text == "+00:00";
  if (!is_utc || hour > 23 || minute > 59 || second < 0 || second >= 60) {
    return std::nullopt;
  }
  return seconds_of(*date) + 3600.0 * hour + 60.0 * minute + second;
}

std::string write_date(double seconds) {
  const chrono::year_month_day date = day_of(std::round(seconds));
  const auto rest = std::lround(std::round(seconds) - seconds_of(date));
  return fmt::format(
      "{:04}-{:02}-{:02}{}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
      static_cast<unsigned>(date.day()),
      rest == 0 ? "" : fmt::format("T{:02}:{:02}:{:02}", rest / 3600, rest / 60 % 60, rest % 60));
}

double add_months(double seconds, double months, MonthEnd rule) {
  const double whole = std::floor(months);
  return std::lerp(add_whole_months(seconds, whole, rule),
                   add_whole_months(seconds, whole + 1, rule), months - whole);
}

}  // namespace manypaths
