// The options that a leading method cannot take.
#pragma once

#include <span>

#include "core/text.hpp"
#include "plan/option_table.hpp"

namespace manypaths {

struct Exclusion {
  std::string_view options;  // with spaces between
  const char* reason;
};

// The reason of the first exclusion that lists the option; empty if none does.
inline std::string find_exclusion(std::initializer_list<Exclusion> exclusions,
                                  const RunOption& option) {
  for (const auto& [options, reason] : exclusions) {
    if (std::ranges::count(split(options, ' '), option.name) > 0) {
      return reason;
    }
  }
  return "";
}

// Whether it asks for an estimate that needs a plain sample.
inline bool asks_for_estimates(const RunOption& option) {
  return option.group == OptionTopic::statistics || option.group == OptionTopic::estimators;
}

}  // namespace manypaths
