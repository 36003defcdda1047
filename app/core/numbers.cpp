#include "core/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

template <class Integer>
std::optional<Integer> whole_text_as(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::optional<std::uint64_t> exact_power(std::string_view base_text, std::string_view power_text) {
  const auto base = whole_text_as<std::uint64_t>(base_text);
  const auto power = whole_text_as<std::uint8_t>(power_text);
  if (!base || !power) {
    return std::nullopt;
  }
  std::uint64_t value = 1;
  for (int i = 0; i < *power; ++i) {
    if (__builtin_mul_overflow(value, *base, &value)) {
      return std::nullopt;
    }
  }
  return value;
}

// Moves the decimal point through the digits, since a double would round counts above 2^53.
std::optional<std::uint64_t> exact_decimal(std::string_view text) {
  const std::size_t e = text.find_first_of("eE");
  const std::optional<std::int16_t> exponent =
      e == std::string_view::npos ? 0
                                  : whole_text_as<std::int16_t>(without_plus(text.substr(e + 1)));
  std::string digits(text.substr(0, e));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!exponent || digits.empty()) {
    return std::nullopt;
  }
  const auto whole_digits = std::max<std::int64_t>(0, static_cast<std::int64_t>(point) + *exponent);
  if (digits.find_first_not_of('0', whole_digits) != std::string::npos) {
    return std::nullopt;
  }
  digits.resize(whole_digits, '0');
  return whole_text_as<std::uint64_t>("0" + digits);
}

}  // namespace

std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t min,
                          std::uint64_t max) {
  const std::string_view number = without_plus(trim(text));
  const std::size_t caret = number.find('^');
  const auto value = caret == std::string_view::npos
                         ? exact_decimal(number)
                         : exact_power(number.substr(0, caret), number.substr(caret + 1));
  if (!value || *value < min || *value > max) {
    refuse("{} is {}, but must be a whole number from {} to {}", what, quote(text), min,
           max == std::numeric_limits<std::uint64_t>::max() ? "2^64 - 1" : std::to_string(max));
  }
  return *value;
}

std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view option,
                                                     std::string_view form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    refuse("{} is {}, but must be {}", option, quote(text), form);
  }
  return {std::string(trim(text.substr(0, equals))), text.substr(equals + 1)};
}

double parse_real(std::string_view text, std::string_view what) {
  const auto value = whole_text_as<double>(without_plus(trim(text)));
  if (!value || !std::isfinite(*value)) {
    refuse("{} is {}, but must be a finite number", what, quote(text));
  }
  return *value;
}

bool strictly_rises(const std::vector<double>& numbers) {
  const auto does_not_rise = [](double a, double b) { return !(a < b); };
  return !numbers.empty() && std::ranges::adjacent_find(numbers, does_not_rise) == numbers.end();
}

}  // namespace manypaths
