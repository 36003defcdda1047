#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace manypaths {
namespace {

// In UTF-8, the bytes 10xxxxxx continue a letter.
std::size_t count_letters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string Table::format(std::string_view indent) const {
  std::vector<std::size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], count_letters(printable(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += alignments_[i] == 'l' ? fmt::format("{:<{}}  ", printable(row[i]), widths[i])
                                    : fmt::format("{:>{}}  ", printable(row[i]), widths[i]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace manypaths
