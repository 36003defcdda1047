#include "core/times.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/scanning.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

struct TenorUnit {
  std::string_view names;  // the first is the one for messages
  double seconds;
  double months;
};

constexpr std::array<TenorUnit, 7> tenor_units{
    {{"seconds second secs sec s", 1, 0},
     {"minutes minute mins min", 60, 0},
     {"hours hour hrs hr h", 3600, 0},
     {"days day d", day_seconds, 0},
     {"weeks week wks wk w", 7 * day_seconds, 0},
     {"months month mths mth mos mo m", year_seconds / 12, 1},
     {"years year yrs yr y", year_seconds, 12}}};

std::optional<double> read_fraction(std::string_view text) {
  double above = 0;
  double below = 0;
  const bool is_one = take_number(text, above) && take_word(text, "/") &&
                      take_number(text, below) && text.empty() && std::isfinite(above / below);
  return is_one ? std::optional(above / below) : std::nullopt;
}

void require_unit(const TimeScale& scale, std::string_view what) {
  if (scale.is_dimensionless()) {
    refuse("{} cannot be converted, since the model's time has no unit; write a plain number",
           what);
  }
}

// A lone m, and not that of min or month.
bool has_small_m(std::string_view text) {
  const std::size_t place = text.find('m');
  return place != std::string_view::npos && text.find_first_of("iot", place) != place + 1;
}

double time_of(const Tenor& tenor, std::string_view text, std::string_view what,
               const TimeScale& scale) {
  require_unit(scale, fmt::format("{}, {},", what, text));
  const bool has_hours = text.find_first_of("hH") < text.find('m');
  if ((scale.unit() < day_seconds || has_hours) && has_small_m(text)) {
    refuse("{} is {}, which could be minutes or months; write min or M", what, quote(text));
  }
  const std::optional<double> today = read_date(scale.today);
  return (today && tenor.months > 0 ? add_months(*today, tenor.months) - *today + tenor.seconds
                                    : tenor.total_seconds) /
         scale.unit();
}

}  // namespace

std::string TimeScale::unit_name() const {
  const auto* found = std::ranges::find(tenor_units, unit(), &TenorUnit::seconds);
  return found != tenor_units.end() ? std::string(split(found->names, ' ')[0])
                                    : fmt::format("units of {} s", unit());
}

double TimeScale::time_of(double seconds, std::string_view what) const {
  require_unit(*this, what);
  const std::optional<double> start = read_date(today);
  if (!start) {
    refuse("{} is a date, which needs --today to say when time 0 is", what);
  }
  return (seconds - *start) / unit();
}

std::string TimeScale::describe(double time) const {
  const std::optional<double> start = read_date(today);
  return start && !is_dimensionless() && std::abs(time * unit()) < 1000 * year_seconds
             ? fmt::format("{:.6g} ({})", time, write_date(*start + time * unit()))
             : fmt::format("{}", time);
}

double TimeScale::plain_time(double number, std::string_view what) const {
  const std::optional<double> start = read_date(today);
  if (!start || unit() < day_seconds || is_dimensionless()) {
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

bool TimeScale::could_be_dates(std::span<const double> times) const {
  if (times.empty() || is_dimensionless() || times[0] <= times.back() - times[0]) {
    return false;
  }
  const auto is_year = [](double year) { return year >= 1500 && year <= 2200; };
  const double first = times[0];
  const bool is_unix_time = first >= 5e8 && first <= 4e9;
  const bool is_serial_date = first >= 20000 && first <= 80000;
  const auto is_between = [](double x, double most) { return x >= 1 && x < most + 1; };
  const bool is_packed_date = is_year(first / 10000) &&
                              is_between(std::fmod(first / 100, 100), 12) &&
                              is_between(std::fmod(first, 100), 31);
  const bool is_close_series = times.size() > 1 && times.back() - first < 200;
  return is_unix_time || is_year(first * unit() / year_seconds) || is_packed_date ||
         (unit() >= day_seconds &&
          (is_serial_date || is_year(first / 100) || (is_year(first) && is_close_series)));
}

std::optional<Tenor> Tenor::read(std::string_view text) {
  std::string lower = lower_case(text);
  // These are the money market's names for one day and for two.
  if (lower == "on" || lower == "o/n" || lower == "overnight") {
    lower = "1d";
  } else if (lower == "tn" || lower == "t/n") {
    lower = "2d";
  }
  Tenor tenor;
  for (text = lower; !text.empty();) {
    double count = 0;
    if (!take_number(text, count) || count < 0) {
      return std::nullopt;
    }
    text = trim(text);
    const std::string_view word =
        text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    const auto* unit = std::ranges::find_if(tenor_units, [&](const TenorUnit& known) {
      return !word.empty() && std::ranges::count(split(known.names, ' '), word) > 0;
    });
    if (unit == tenor_units.end()) {
      return std::nullopt;
    }
    text.remove_prefix(word.size());
    tenor.months += count * unit->months;
    tenor.seconds += unit->months == 0 ? count * unit->seconds : 0;
    tenor.total_seconds += count * unit->seconds;
  }
  return lower.empty() || !std::isfinite(tenor.total_seconds) ? std::nullopt : std::optional(tenor);
}

Duration::Duration(std::string_view text, std::string_view what, const TimeScale& scale)
    : length_(parse_time(text, what, scale)), unit_(scale.unit()) {
  if (const std::optional<double> today = read_date(scale.today)) {
    today_ = *today;
    tenor_ = Tenor::read(trim(text)).value_or(Tenor{});
  }
}

double Duration::after(double start, double count, MonthEnd rule) const {
  if (!varies()) {
    return start + count * length_;
  }
  const double moment = today_ + std::round(start * unit_);
  return (add_months(moment, count * tenor_.months, rule) - today_ + count * tenor_.seconds) /
         unit_;
}

// From the end of one month to the end of the next is one month, whichever two they are.
double Duration::mean_between(double start, double end) const {
  const double nominal = tenor_.total_seconds / unit_;
  if (!varies() || (end - start) / nominal > 1e9) {
    return length_;
  }
  const auto end_of = [&](double count) { return after(start, count, MonthEnd::last_day); };
  double count = std::floor((end - start) / nominal);
  while (count > 0 && end_of(count) > end) {
    --count;
  }
  while (end_of(count + 1) <= end) {
    ++count;
  }
  const double before = count > 0 ? end_of(count) : start;
  return (end - start) / (count + (end - before) / (end_of(count + 1) - before));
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
  return read_fraction(text) || Tenor::read(text) || read_date(text);
}

double parse_time(std::string_view text, std::string_view what, const TimeScale& scale) {
  text = trim(text);
  if (const std::optional<double> seconds = read_date(text)) {
    return scale.time_of(*seconds, fmt::format("{}, {},", what, text));
  }
  if (const std::optional<Tenor> tenor = Tenor::read(text)) {
    return time_of(*tenor, text, what, scale);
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
