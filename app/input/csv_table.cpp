#include "input/csv_table.hpp"

#include <algorithm>
#include <cctype>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/text_file.hpp"

namespace manypaths {
namespace {

constexpr std::size_t max_bytes = 256'000'000;
constexpr const char* other_times = ", tenors such as 3M or dates such as 2027-03-19";

std::string name_cell(const std::string& file, std::size_t line, std::size_t column) {
  return fmt::format("{}:{}: column {}", file, line, column + 1);
}

bool is_number(std::string_view cell) { return read_number(cell).is_number(); }
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c >= 0xc3; }

// The year, month and day may come in any order.
bool is_date(const std::string& cell) {
  return std::ranges::count(cell, '-') + std::ranges::count(cell, '/') == 2;
}

std::string name_lines(const std::vector<std::string>& lines) {
  return (lines.size() == 1 ? "line " : "lines ") + first_few(lines);
}

}  // namespace

CsvTable::CsvTable(const std::filesystem::path& file, const CsvExpectation& expected,
                   Diagnostics& notes)
    : file_(file), takes_times_(expected.takes_times) {
  notes.record_input(file);
  std::string text = read_text_file(file, max_bytes);
  // Excel's hint is a first line such as "sep=;".
  const bool has_hint =
      lower_case(text.substr(0, 4)) == "sep=" && text.size() > 5 && text[5] == '\n';
  const char delimiter = has_hint ? text[4] : find_delimiter(text, file_, expected);
  text.erase(0, has_hint ? 5 : 0);
  std::vector<CsvRow> rows = split_csv(text, delimiter, file_);
  const CsvLayout layout = expected.takes_times
                               ? find_layout(with_times_as_numbers(rows, expected), expected)
                               : find_layout(rows, expected);
  take_rows(std::move(rows), layout, expected, notes);
  const auto has_data = [&](const CsvRow& row) {
    return count_numbers(row) > 0 ||
           (expected.takes_times && std::ranges::any_of(row.cells, is_written_time));
  };
  if (std::ranges::none_of(rows_, has_data)) {
    refuse("{} has no rows of numbers{}", quote(file_), expected.takes_times ? other_times : "");
  }
  // R quotes its row names, and gives them no header.
  if (header_.size() + 1 == columns_ && layout.header &&
      std::ranges::all_of(rows_, [&](const CsvRow& row) { return row.cells.size() == columns_; }) &&
      rows_[0].starts_quoted) {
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
  find_spacing(notes);
}

void CsvTable::take_rows(std::vector<CsvRow> rows, const CsvLayout& layout,
                         const CsvExpectation& expected, Diagnostics& notes) {
  if (layout.header) {
    header_ = rows[*layout.header].cells;
    header_line_ = rows[*layout.header].line;
    header_is_comment_ = rows[*layout.header].is_comment;
  }
  if (const std::size_t first = layout.first_data; first > 0 && first < rows.size()) {
    has_text_just_above_ =
        !rows[first - 1].is_comment && rows[first - 1].line + 1 == rows[first].line;
  }
  std::vector<std::string> text_lines;
  std::vector<std::string> number_lines;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    CsvRow& row = rows[i];
    const bool is_above = i < layout.first_data;
    if (!is_above) {
      check_is_data(row, expected);
    }
    if (!is_above && !row.is_comment && row.cells != header_) {
      columns_ = std::max(columns_, row.cells.size());
      rows_.push_back(std::move(row));
    } else if (i != layout.header) {
      (!row.is_comment && count_numbers(row) > 0 ? number_lines : text_lines)
          .push_back(std::to_string(row.line));
      if (row.is_comment && row.cells[0] == "Adaptation terminated") {
        drop_warm_up_draws(row.line, notes);
      }
    }
  }
  if (!number_lines.empty()) {
    notes.warn("skipped_numbers", fmt::format("{}: skipped the numbers above the table, on {}",
                                              file_, name_lines(number_lines)));
  }
  if (!text_lines.empty()) {
    notes.note("skipped_lines",
               fmt::format("{}: skipped comments, titles or repeated headers on {}", file_,
                           name_lines(text_lines)));
  }
}

// Stan writes its draws of the warm-up, if it was asked to, on the lines just above this one.
void CsvTable::drop_warm_up_draws(std::size_t line, Diagnostics& notes) {
  std::size_t first = line;
  for (; !rows_.empty() && rows_.back().line + 1 == first; --first) {
    rows_.pop_back();
  }
  if (first < line) {
    notes.note("warm_up_draws", fmt::format("{}: skipped Stan's warm-up draws, on lines {} to {}",
                                            file_, first, line - 1));
  }
}

// Refuses the rows below the header that would otherwise be misread, or get a misleading error.
void CsvTable::check_is_data(const CsvRow& row, const CsvExpectation& expected) const {
  if (row.is_comment && header_.size() > 1 && row.cells.size() == header_.size() &&
      (expected.has_ids || is_label_name(header_[0]))) {
    refuse(
        "{}:{}: column 1 starts with #, as a comment does; put the label in quotes, or delete the "
        "row",
        file_, row.line);
  }
  const auto starts_with_digit = [](const std::string& cell) {
    return std::isdigit(static_cast<unsigned char>(cell[0])) != 0;
  };
  const auto has_names = [&] {
    if (!row.is_comment) {
      return expected.needs_header && std::ranges::none_of(row.cells, starts_with_digit) &&
             std::ranges::any_of(row.cells, expected.is_name);
    }
    // NumPy writes its header as a comment, so files that are joined have several.
    return header_is_comment_ && row.cells.size() == header_.size() &&
           (std::ranges::is_permutation(row.cells, header_) ||
            (expected.needs_header && std::ranges::all_of(row.cells, expected.is_name)));
  };
  if (has_names() && row.cells != header_) {
    refuse(
        "{}:{}: this is a second header, and differs from that on line {}; give all rows the same "
        "columns",
        file_, row.line, header_line_);
  }
}

void CsvTable::find_spacing(Diagnostics& notes) {
  std::string example;
  for (const CsvRow& row : rows_) {
    for (const std::string& cell : row.cells) {
      const bool has_space = cell.find_first_of(" \xe2") != std::string::npos;
      if (const Spacing spacing = has_space ? read_number(cell).spacing : Spacing::none;
          spacing > spacing_) {
        spacing_ = spacing;
        example = fmt::format("{}:{}: {}", file_, row.line, quote(cell));
      }
    }
  }
  if (spacing_ == Spacing::likely) {
    notes.warn("spaces_in_numbers",
               example + " is read as one number, with a space between its thousands");
  }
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

// One word among the numbers of a single row could as well be a slip. A column of units, as after 3
// in "3 Mo", is part of the values.
bool CsvTable::has_labels(std::size_t column) const {
  bool has_name = false;
  for (std::size_t row = 0; row < rows(); ++row) {
    const std::string cell = text(row, column);
    if (is_number(cell) || (takes_times_ && is_written_time(cell))) {
      return false;
    }
    // Codes such as 7203.T may head the rows. Elsewhere, 90k and "USD 90" are values written badly.
    const bool is_bad_value =
        (column > 0 || rows() == 1) &&
        (is_mistyped_number(cell) ||
         (column > 0 && !takes_times_ && std::ranges::any_of(split(cell, ' '), is_number)));
    const bool is_unit = takes_times_ && Tenor::read("1" + cell);
    has_name |= (std::ranges::any_of(cell, is_letter) || is_date(cell)) &&
                !is_missing_value(cell) && !is_bad_value && !is_unit;
  }
  return has_name &&
         (column == 0 || rows() > 1 || (!header_.empty() && is_label_name(header_[column])));
}

double CsvTable::number(std::size_t row, std::size_t column) const {
  return number(text(row, column), line(row), column);
}

double CsvTable::time(const std::string& cell, std::size_t line, std::size_t column,
                      TimeReader& reader) const {
  const auto place = [&] { return name_cell(file_, line, column); };
  if (is_month_and_year(cell)) {
    refuse(
        "{} is {}, which could be a month or a fraction; write a date such as 2027-03-01, or a "
        "decimal",
        place(), quote(cell));
  }
  if (is_written_time(cell)) {
    return reader.from_text(cell, place());
  }
  if (!cell.empty() && !read_number(cell).is_number()) {
    refuse("{} is {}, but must be a finite number, a tenor such as 3M or a date such as 2027-03-19",
           place(), quote(cell.substr(0, 60)));
  }
  return reader.from_number(number(cell, line, column), place());
}

double CsvTable::number(const std::string& cell, std::size_t line, std::size_t column) const {
  const CellNumber read = read_number(cell);
  const std::optional<double> value =
      mark_ == DecimalMark::comma ? read.with_comma : read.with_point;
  const auto place = [&] { return name_cell(file_, line, column); };
  if (!read.is_number()) {
    refuse("{} is {}, but must be a finite number{}", place(),
           cell.empty() ? "empty" : quote(cell.substr(0, 60)),
           is_garbled(cell) ? "; save the file as UTF-8" : "");
  }
  if (read.spacing != Spacing::none && spacing_ == Spacing::doubtful) {
    refuse("{} is {}, which could be one number or several; write one number, without spaces",
           place(), quote(cell));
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
