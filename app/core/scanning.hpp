// Both functions remove what they read from the front of the text, and say whether it was there.
#pragma once

#include <charconv>
#include <cmath>
#include <string_view>

namespace manypaths {

inline bool take_word(std::string_view& text, std::string_view word) {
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

}  // namespace manypaths
