#include "core/time_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace manypaths {

// The word must end the header, as in "Maturity (days)", or open a phrase, as in "day of year".
// Short words, and "second", have other meanings too, so they count only after another: "time (s)".
std::string time_unit_in(const std::string& header) {
  std::string spaced = lower_case(header);
  std::ranges::replace_if(spaced, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const std::vector<std::string_view> words = split(trim(spaced), ' ');
  const auto is_among = [](std::string_view word, std::string_view list) {
    return std::ranges::count(split(list, ' '), word) > 0;
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool is_clear = word.size() > 2 && !is_among(word, "min sec second");
    const bool is_unit = i + 1 == words.size()
                             ? is_clear || (i > 0 && word != "m")
                             : is_clear && is_among(words[i + 1], "of since after from to number");
    const bool is_letters = std::ranges::none_of(word, [](char c) { return c <= '9'; });
    if (is_unit && is_letters && Tenor::read(fmt::format("1{}", word))) {
      return std::string(word);
    }
  }
  return "";
}

TimeReader::TimeReader(TimeScale scale, std::string source, const std::string& header)
    : scale_(std::move(scale)), source_(std::move(source)) {
  if (const std::string unit = time_unit_in(header);
      !unit.empty() && scale_.declared_unit > 0 &&
      Tenor::read("1" + unit)->total_seconds != scale_.unit()) {
    number_unit_ = unit;
    number_scale_ = {scale_.today, Tenor::read("1" + unit)->total_seconds};
  }
}

double TimeReader::from_text(std::string_view text, std::string_view place) {
  constexpr std::size_t max_listed = 6;
  text = trim(text);
  const double time = parse_time(text, place, scale_);
  if ((Tenor::read(text) || read_date(text)) && ++conversions_ <= max_listed) {
    std::string unit = scale_.unit_name();
    if (time == 1 && unit.ends_with('s')) {
      unit.pop_back();
    }
    first_conversions_.push_back(fmt::format("{} is {:.6g} {}", text, time, unit));
  }
  return time;
}

double TimeReader::from_number(double number, std::string_view place) {
  if (!rescales() || !std::isfinite(number)) {
    return scale_.plain_time(number, place);
  }
  number = number_scale_.plain_time(number, place);
  numbers_.push_back(number);
  return std::copysign(from_text(fmt::format("{} {}", std::abs(number), number_unit_), place),
                       number);
}

void TimeReader::report(Diagnostics& notes) const {
  if (conversions_ == 0) {
    return;
  }
  const std::size_t more = conversions_ - first_conversions_.size();
  notes.note(
      codes::converted_time,
      fmt::format("{}: {}{}{}", source_, join(first_conversions_),
                  more > 0 ? fmt::format(", and {} more", with_commas(more)) : "",
                  scale_.declared_unit == 0 ? ", since the model declares no time_unit" : ""));
}

double read_time(const std::string& text, const std::string& option, const TimeScale& scale,
                 Diagnostics& notes) {
  TimeReader reader(scale, option);
  const double time = reader.from_text(text, option);
  reader.report(notes);
  return time;
}

}  // namespace manypaths
