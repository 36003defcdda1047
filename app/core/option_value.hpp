// What an option is given. A command line gives text, and a program gives numbers as numbers.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

namespace manypaths {

using OptionItem = std::variant<std::string, double, std::uint64_t>;

// These refuse what is not such a number. `what` names it in the error.
double to_real(const OptionItem& item, const std::string& what);
std::uint64_t to_count(const OptionItem& item, const std::string& what, std::uint64_t min,
                       std::uint64_t max = std::numeric_limits<std::uint64_t>::max());

// The shortest text that gives the same value.
std::string text_of(const OptionItem& item);

struct OptionValue {
  std::vector<OptionItem> items;  // one text may hold several, with commas between
  std::string name{};             // of NAME=VALUE

  bool operator==(const OptionValue&) const = default;

  [[nodiscard]] bool empty() const { return items.empty(); }

  // The text that is its only item, such as a range or @FILE; otherwise "".
  [[nodiscard]] std::string only_text() const;

  // Its items, with each text split at its commas.
  [[nodiscard]] std::vector<OptionItem> split_items() const;
  [[nodiscard]] std::vector<double> reals(const std::string& what) const;

  // Takes the name out of a text NAME=VALUE, unless it has one. `form` says how it should look.
  [[nodiscard]] OptionValue named(const std::string& option, std::string_view form) const;

  // As a command line has it.
  [[nodiscard]] std::string text() const;
};

std::vector<std::string> texts_of(const std::vector<OptionValue>& values);

}  // namespace manypaths
