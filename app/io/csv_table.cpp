#include "io/csv_table.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/csv_layout.hpp"
#include "io/text_file.hpp"

namespace manypaths {
namespace {

constexpr std::size_t most_bytes = 256'000'000;

}  // namespace

CsvTable::CsvTable(const std::filesystem::path& file, const std::vector<std::string>& known)
    : file_(file) {
  std::string text = read_text_file(file, most_bytes);
  // Excel's hint is a first line such as "sep=;".
  const bool has_hint =
      lower_case(text.substr(0, 4)) == "sep=" && text.size() > 5 && text[5] == '\n';
  const char delimiter = has_hint ? text[4] : find_delimiter(text, file_);
  text.erase(0, has_hint ? 5 : 0);
  std::vector<CsvRow> rows = split_csv(text, delimiter, file_);
  const CsvLayout layout = find_layout(rows, known);
  if (layout.header) {
    header_ = rows[*layout.header].cells;
    header_line_ = rows[*layout.header].line;
  }
  for (std::size_t i = layout.header ? *layout.header + 1 : layout.first_data; i < rows.size();
       ++i) {
    if (rows[i].is_comment && header_.size() > 1 && rows[i].cells.size() == header_.size() &&
        is_label_name(header_[0])) {
      refuse(
          "{}:{}: column 1 starts with #, as a comment does; put the label in quotes, or delete "
          "the row",
          file_, rows[i].line);
    }
    if (!rows[i].is_comment && rows[i].cells != header_) {
      columns_ = std::max(columns_, rows[i].cells.size());
      rows_.push_back(std::move(rows[i]));
    }
  }
  if (rows_.empty() || std::ranges::none_of(rows_, count_numbers)) {
    refuse("{} has no rows of numbers", quote(file_));
  }
  // R quotes its row names, and gives them no header.
  if (header_.size() + 1 == columns_ && layout.header &&
      std::ranges::all_of(rows_, [&](const CsvRow& row) { return row.cells.size() == columns_; }) &&
      text.find("\n\"" + rows_[0].cells[0] + '"') != std::string::npos) {
    header_.insert(header_.begin(), "");
  }
  for (const CsvRow& row : rows_) {
    if (layout.header && row.cells.size() > header_.size()) {
      refuse(
          "{}:{}: column {} has a value but no header; if the commas are decimal, save the file "
          "with semicolons",
          file_, row.line, header_.size() + 1);
    }
  }
  columns_ = std::max(columns_, header_.size());
  find_decimal_mark(delimiter);
}

void CsvTable::find_decimal_mark(char delimiter) {
  for (const CsvRow& row : rows_) {
    for (std::size_t column = 0; column < row.cells.size() && mark_ == DecimalMark::unknown;
         ++column) {
      mark_ = read_number(row.cells[column]).evidence();
    }
  }
  // Between semicolons, 1.234 is as likely to be a thousand; elsewhere, only 1,234 is in doubt.
  const auto has_comma = [](const CsvRow& row) {
    return std::ranges::any_of(row.cells, [](const std::string& cell) {
      return read_number(cell).is_number() && cell.find(',') != std::string::npos;
    });
  };
  if (mark_ == DecimalMark::unknown && delimiter != ';' && std::ranges::none_of(rows_, has_comma)) {
    mark_ = DecimalMark::point;
  }
}

std::string CsvTable::text(std::size_t row, std::size_t column) const {
  return column < rows_[row].cells.size() ? rows_[row].cells[column] : "";
}

double CsvTable::number(std::size_t row, std::size_t column) const {
  return number(text(row, column), line(row), column);
}

double CsvTable::number(const std::string& cell, std::size_t line, std::size_t column) const {
  const CellNumber read = read_number(cell);
  const std::optional<double> value =
      mark_ == DecimalMark::comma ? read.with_comma : read.with_point;
  const auto place = [&] { return fmt::format("{}:{}: column {}", file_, line, column + 1); };
  if (!read.is_number()) {
    refuse("{} is {}, but must be a finite number", place(),
           cell.empty() ? "empty" : quote(cell.substr(0, 60)));
  }
  if (!value) {
    refuse("{} is {}, but the file's other numbers have a decimal {}", place(), quote(cell),
           mark_ == DecimalMark::comma ? "comma" : "point");
  }
  if (mark_ == DecimalMark::unknown && read.with_point != read.with_comma) {
    refuse(
        "{} is {}, which could be {} or {}; write it without a thousands mark, or with a fourth "
        "decimal",
        place(), quote(cell), *read.with_point, *read.with_comma);
  }
  return *value;
}

}  // namespace manypaths
