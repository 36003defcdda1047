// A table of numbers in a CSV file as people really save it. docs/inputs.md lists what is accepted.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/csv_cells.hpp"

namespace manypaths {

// The file's header and data, with the delimiter and the decimal mark worked out.
class CsvTable {
 public:
  // `known` are names that the header may have.
  explicit CsvTable(const std::filesystem::path& file, const std::vector<std::string>& known = {});

  [[nodiscard]] const std::string& file() const { return file_; }

  // Empty if the data has no header. It is as wide as the data, and has no index column.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] std::size_t line(std::size_t row) const { return rows_[row].line; }
  [[nodiscard]] std::size_t header_line() const { return header_line_; }

  [[nodiscard]] std::string text(std::size_t row, std::size_t column) const;
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;

  // A cell's text as a number; errors give the line and the column.
  [[nodiscard]] double number(const std::string& cell, std::size_t line, std::size_t column) const;

 private:
  void find_decimal_mark(char delimiter);

  std::string file_;
  std::vector<std::string> header_;
  std::size_t header_line_ = 0;
  std::vector<CsvRow> rows_;
  std::size_t columns_ = 0;
  DecimalMark mark_ = DecimalMark::unknown;
};

}  // namespace manypaths
