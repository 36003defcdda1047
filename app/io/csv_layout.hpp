// Where in a CSV file the table lies, and what parts its cells.
#pragma once

#include <span>

#include "io/csv_cells.hpp"

namespace manypaths {

struct CsvLayout {
  std::optional<std::size_t> header;
  std::size_t first_data = 0;
  bool is_consistent = false;  // there is data, and any header is as wide
};

char find_delimiter(std::string_view text, const std::string& file);

// `known` are names that the header may have; none if the file may be a grid.
CsvLayout find_layout(std::span<const CsvRow> rows, const std::vector<std::string>& known);

std::size_t count_numbers(const CsvRow& row);

// "Dividend yield" is dividend_yield.
std::string plain_name(const std::string& name);

// Whether its plain name is among these words.
bool is_one_of(const std::string& name, std::string_view words);
inline bool is_label_name(const std::string& name) {
  return is_one_of(name, "label name scenario");
}

}  // namespace manypaths
