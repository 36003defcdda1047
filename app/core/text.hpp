// Small pieces of messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace manypaths {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const std::vector<std::string>& words, std::string_view separator = ", ");

// "a, b, c and 5 more", for a list that may be long.
std::string first_few(const std::vector<std::string>& words, std::size_t most = 8);

// The text with its control characters escaped: it stays on one line and cannot drive a terminal.
std::string printable(std::string_view text);
std::string quote(std::string_view text);

// The words as a shell command that gives them back unchanged.
std::string shell_command(const std::vector<std::string>& words);

// For an unknown name: "did you mean 'x'?" if one is close, and otherwise what there is.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

// "1,234,567", "3 paths" and "1.5 GB".
std::string with_commas(unsigned long long count);
std::string counted(unsigned long long count, std::string_view noun);
std::string byte_size(double bytes);

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace manypaths
