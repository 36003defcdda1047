// CSV text as cells, and cells as numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace manypaths {

inline constexpr std::size_t max_csv_columns = 65536;

struct CsvRow {
  std::size_t line;
  bool is_comment;  // it began with #, which is removed
  bool starts_quoted;
  // Trimmed, without their quotes, and without empty ones at the end.
  std::vector<std::string> cells;
};

// Leaves out blank rows. A delimiter of ' ' is any run of spaces. Stops after `max_rows`. Errors
// start with `file`.
std::vector<CsvRow> split_csv(std::string_view text, char delimiter, const std::string& file,
                              std::size_t max_rows = std::string::npos);

// What a cell shows of the way that its file writes numbers.
enum class DecimalMark : std::uint8_t { unknown, point, comma };

// "90 100" may be one number or two. This is how sure a cell makes it that spaces group thousands.
enum class Spacing : std::uint8_t { none, doubtful, likely, certain };

// A number has a value under a decimal point, under a decimal comma, or both. 1,234 has two.
struct CellNumber {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  Spacing spacing = Spacing::none;

  [[nodiscard]] bool is_number() const { return with_point || with_comma; }
  [[nodiscard]] DecimalMark evidence() const {
    if (with_point.has_value() == with_comma.has_value()) {
      return DecimalMark::unknown;
    }
    return with_point ? DecimalMark::point : DecimalMark::comma;
  }
};

// Also reads percentages, thousands marks, a typographic minus, full-width digits, TRUE and FALSE.
CellNumber read_number(std::string_view cell);

}  // namespace manypaths
