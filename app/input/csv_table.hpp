// A table of numbers in a CSV file as people really save it. docs/inputs.md lists what is accepted.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/time_reader.hpp"
#include "input/csv_layout.hpp"

namespace manypaths {

// The file's header and data, with the delimiter and the decimal mark worked out.
class CsvTable {
 public:
  // Every row that is not read as data or as the header is reported in `notes`.
  CsvTable(const std::filesystem::path& file, const CsvExpectation& expected, Diagnostics& notes);

  [[nodiscard]] const std::string& file() const { return file_; }

  // The header is empty if the file has none. Otherwise it is as wide as the data, and has no index
  // column.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t line(std::size_t row) const { return rows_[row].line; }
  [[nodiscard]] std::size_t header_line() const { return header_line_; }
  [[nodiscard]] bool header_is_comment() const { return header_is_comment_; }

  // Whether the line just above the first row was skipped as a title.
  [[nodiscard]] bool has_text_just_above() const { return has_text_just_above_; }

  // Whether the column holds names, and no values.
  [[nodiscard]] bool has_labels(std::size_t column) const;

  [[nodiscard]] std::string text(std::size_t row, std::size_t column) const;
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;

  // A cell's text as a number; errors give the line and the column.
  [[nodiscard]] double number(const std::string& cell, std::size_t line, std::size_t column) const;

  // Reads a cell as a time, which may be a fraction, a tenor or a date.
  [[nodiscard]] double time(const std::string& cell, std::size_t line, std::size_t column,
                            TimeReader& reader) const;

 private:
  void take_rows(std::vector<CsvRow> rows, const CsvLayout& layout, const CsvExpectation& expected,
                 Diagnostics& notes);
  void drop_warm_up_draws(std::size_t line, Diagnostics& notes);
  void check_is_data(const CsvRow& row, const CsvExpectation& expected) const;
  void find_decimal_mark(char delimiter);
  void find_spacing(Diagnostics& notes);

  std::string file_;
  std::vector<std::string> header_;
  std::size_t header_line_ = 0;
  bool header_is_comment_ = false;
  bool has_text_just_above_ = false;
  bool takes_times_;
  std::vector<CsvRow> rows_;
  std::size_t columns_ = 0;
  DecimalMark mark_ = DecimalMark::unknown;
  Spacing spacing_ = Spacing::none;
};

}  // namespace manypaths
