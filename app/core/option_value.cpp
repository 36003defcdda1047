#include "core/option_value.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {

double to_real(const OptionItem& item, const std::string& what) {
  const double* number = std::get_if<double>(&item);
  return number != nullptr && std::isfinite(*number) ? *number
                                                     : parse_real(trim(text_of(item)), what);
}

std::uint64_t to_count(const OptionItem& item, const std::string& what, std::uint64_t min,
                       std::uint64_t max) {
  const std::uint64_t* count = std::get_if<std::uint64_t>(&item);
  return count != nullptr && *count >= min && *count <= max
             ? *count
             : parse_count(text_of(item), what, min, max);
}

std::string text_of(const OptionItem& item) {
  return std::visit([](const auto& own) { return fmt::to_string(own); }, item);
}

std::string OptionValue::only_text() const {
  return items.size() == 1 && std::holds_alternative<std::string>(items[0])
             ? std::get<std::string>(items[0])
             : "";
}

std::vector<OptionItem> OptionValue::split_items() const {
  std::vector<OptionItem> all;
  for (const OptionItem& item : items) {
    if (const std::string* text = std::get_if<std::string>(&item)) {
      std::ranges::transform(split(*text, ','), std::back_inserter(all),
                             [](std::string_view part) { return std::string(part); });
    } else {
      all.push_back(item);
    }
  }
  return all;
}

std::vector<double> OptionValue::reals(const std::string& what) const {
  std::vector<double> numbers;
  std::ranges::transform(split_items(), std::back_inserter(numbers),
                         [&](const OptionItem& item) { return to_real(item, what); });
  return numbers;
}

OptionValue OptionValue::named(const std::string& option, std::string_view form) const {
  if (!name.empty()) {
    return *this;
  }
  auto [left, right] = split_assignment(text(), option, form);
  return {{std::move(right)}, std::move(left)};
}

std::string OptionValue::text() const {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(),
                         [](const OptionItem& item) { return text_of(item); });
  return (name.empty() ? "" : name + "=") + join(texts, ",");
}

std::vector<std::string> texts_of(const std::vector<OptionValue>& values) {
  std::vector<std::string> texts(values.size());
  std::ranges::transform(values, texts.begin(), &OptionValue::text);
  return texts;
}

}  // namespace manypaths
