// Numbers as users type them. `what` names the value in the error, such as "--paths".
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace manypaths {

// A whole number, read exactly: 65536, 1e6, 2.5e9 or 2^22.
std::uint64_t parse_count(std::string_view text, std::string_view what, std::uint64_t min,
                          std::uint64_t max = std::numeric_limits<std::uint64_t>::max());

// A finite decimal number, whatever the locale.
double parse_real(std::string_view text, std::string_view what);

// The two sides of an option's NAME=VALUE. `form` says how it should look.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view option,
                                                     std::string_view form);

constexpr std::uint64_t divide_up(std::uint64_t count, std::uint64_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

// An empty list does not rise, and nor does one with a NaN.
bool strictly_rises(const std::vector<double>& numbers);

}  // namespace manypaths
