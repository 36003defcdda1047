// Where in a CSV file the table lies, and what parts its cells. Only rows above the data are ever
// passed over here, and CsvTable reports them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "input/csv_cells.hpp"

namespace manypaths {

// What the reader knows of the table beforehand.
struct CsvExpectation {
  std::size_t least_columns = 1;
  std::function<bool(const std::string&)> is_name{};  // that the header may have; empty if unknown
  bool needs_header = false;                          // whether it must have one of those names
  bool takes_times = false;  // whether tenors and dates are values, as numbers are
  bool has_ids = false;      // whether a first column may hold labels, whatever its header
};

struct CsvLayout {
  std::optional<std::size_t> header;
  std::size_t first_data = 0;
};

// The delimiter under which most rows of numbers have one width.
char find_delimiter(std::string_view text, const std::string& file, const CsvExpectation& expected);

// All readers share one rule. A header is a row as wide as the data, and above it, in which no cell
// is a value or a mistyped one. Of two such rows on adjacent lines, the lower is data, unless it
// has a known name.
CsvLayout find_layout(std::span<const CsvRow> rows, const CsvExpectation& expected);

// The rows as the search for the layout should see them, with numbers in place of times.
std::vector<CsvRow> with_times_as_numbers(std::vector<CsvRow> rows, const CsvExpectation& expected);

std::size_t count_numbers(const CsvRow& row);

// Whether it is a slip such as 1OO, 0.O9 or $5, and not a name such as 2Y or "2024 spot".
bool is_mistyped_number(const std::string& cell);

// Whether programs write this in place of a number, as with NA or #DIV/0!.
bool is_missing_value(const std::string& cell);

// "Dividend yield" is dividend_yield.
std::string plain_name(const std::string& name);

// Whether its plain name is among these words.
bool is_one_of(const std::string& name, std::string_view words);

bool is_among(const std::string& name, const std::vector<std::string>& names);

inline bool is_total_name(const std::string& name) {
  return is_one_of(name, "total totals sum grand_total");
}

inline bool is_label_name(const std::string& name) {
  return is_one_of(name, "label name scenario");
}

// What pandas, R and spreadsheets write above a column of row numbers.
inline bool is_index_name(const std::string& name) {
  return name.empty() || is_one_of(name, "# ...1 index id row") ||
         plain_name(name).starts_with("unnamed:");
}

}  // namespace manypaths
