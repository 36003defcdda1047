#include "input/csv_cells.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";
constexpr std::string_view narrow_space = "\xe2\x80\xaf";

// A no-break space is a space, but within a number it stays apart from one, as a thousands mark.
std::string tidy(const std::string& cell) {
  std::string plain(trim(replace_all(cell, no_break_space, " ")));
  const bool has_mark =
      cell.find(no_break_space) != std::string::npos && trim(cell).find(' ') == std::string::npos;
  return has_mark && read_number(plain).is_number() ? replace_all(plain, " ", narrow_space) : plain;
}

class Splitter {
 public:
  Splitter(std::string_view text, char delimiter, const std::string& file)
      : rest_(text), delimiter_(delimiter), file_(file) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  CsvRow next_row() {
    skip_spaces();
    CsvRow row{line_, starts_comment(), rest_.starts_with('"'), {}};
    rest_.remove_prefix(row.is_comment ? 1 : 0);
    // This is how pandas writes a missing value that is alone in its row.
    const std::size_t least_cells = rest_.starts_with("\"\"\n") || rest_ == "\"\"" ? 1 : 0;
    do {
      if (row.cells.size() == max_csv_columns) {
        refuse("{}:{}: the row has more than the limit of {} columns", file_, row.line,
               with_commas(max_csv_columns));
      }
      skip_spaces();
      row.cells.push_back(tidy(next_cell(row)));
    } while (passes_delimiter());
    while (row.cells.size() > least_cells && row.cells.back().empty()) {
      row.cells.pop_back();
    }
    return row;
  }

 private:
  // A spreadsheet's error, and a column headed #, are cells.
  [[nodiscard]] bool starts_comment() const {
    constexpr std::array errors{"#N/A",  "#DIV/0!", "#NAME?",  "#NULL!",
                                "#NUM!", "#REF!",   "#VALUE!", "#SPILL!"};
    const std::string_view cell =
        rest_.substr(0, rest_.find_first_of(std::string{delimiter_, '\n'}));
    const bool only_marks = cell.find_first_not_of('#') == std::string_view::npos &&
                            delimiter_ != ' ' && rest_.substr(cell.size()).starts_with(delimiter_);
    return rest_.starts_with('#') && !only_marks && std::ranges::count(errors, cell) == 0;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  std::string next_cell(const CsvRow& row) {
    std::string cell;
    // In a comment, a quote need not be closed.
    while (rest_.starts_with('"') && !(row.is_comment && rest_.find('"', 1) > rest_.find('\n'))) {
      const std::size_t close = rest_.find('"', 1);
      if (close == std::string_view::npos) {
        refuse("{}:{}: column {} opens a quote that is never closed", file_, line_,
               row.cells.size() + 1);
      }
      const std::string_view piece = rest_.substr(1, close - 1);
      line_ += std::ranges::count(piece, '\n');
      cell += piece;
      rest_.remove_prefix(close + 1);
      cell += rest_.starts_with('"') ? "\"" : "";
    }
    const std::size_t end =
        std::min(rest_.find_first_of(std::string{delimiter_, '\n'}), rest_.size());
    cell += rest_.substr(0, end);
    rest_.remove_prefix(end);
    return cell;
  }

  bool passes_delimiter() {
    const bool row_goes_on = !rest_.empty() && rest_[0] != '\n';
    line_ += row_goes_on ? 0 : 1;
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return row_goes_on;
  }

  std::string_view rest_;
  char delimiter_;
  const std::string& file_;
  std::size_t line_ = 1;
};

// Thousands marks must part the whole digits in threes, after a first group that is not 0.
std::optional<double> read_with(std::string text, char decimal, char thousands) {
  const std::size_t start = text.starts_with('-') ? 1 : 0;
  const std::size_t whole_end =
      std::min(text.find_first_of(std::string{decimal, 'e', 'E'}), text.size());
  const std::string marks{thousands, ' ', '\''};
  if (const std::size_t first = text.find_first_of(marks); first != std::string::npos) {
    const char mark = text[first];
    const bool has_exponent = text.find_first_of("eE") != std::string::npos;
    if (has_exponent || first <= start || first > start + 3 || first >= whole_end ||
        text[start] == '0' || (whole_end - first) % 4 != 0) {
      return std::nullopt;
    }
    for (std::size_t at = whole_end; at > first; at -= 4) {
      if (text[at - 4] != mark) {
        return std::nullopt;
      }
      text.erase(at - 4, 1);
    }
  }
  if (text.find_first_of(marks) != std::string::npos) {
    return std::nullopt;
  }
  std::ranges::replace(text, decimal, '.');
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

// Decides what the spaces in a number's text mean. A separate number does not start with 0, a
// decimal comma goes with spaces as thousands marks, and numbers in a list are seldom a hundred
// times apart.
Spacing spacing_of(std::string_view text, bool has_narrow_space) {
  const std::size_t space = text.find(' ');
  if (space == std::string_view::npos) {
    return Spacing::none;
  }
  if (has_narrow_space || text.find(" 0") != std::string_view::npos ||
      text.find(',') != std::string_view::npos) {
    return Spacing::certain;
  }
  return space == (text.starts_with('-') ? 2 : 1) ? Spacing::likely : Spacing::doubtful;
}

// East Asian keyboards type digits and signs in full width.
std::string with_narrow_digits(const std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  std::string narrow;
  icu::Normalizer2::getNFKCInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(text), status)
      .toUTF8String(narrow);
  return narrow;
}

// Shifts the decimal digits, so that 7% is exactly the double nearest to 0.07.
std::optional<double> hundredth(std::optional<double> value) {
  if (!value) {
    return value;
  }
  const std::string digits = fmt::format("{}", *value);
  return digits.find('e') == std::string::npos ? read_with(digits + "e-2", '.', ',') : *value / 100;
}

}  // namespace

std::vector<CsvRow> split_csv(std::string_view text, char delimiter, const std::string& file,
                              std::size_t max_rows) {
  std::vector<CsvRow> rows;
  for (Splitter splitter(text, delimiter, file); !splitter.at_end() && rows.size() < max_rows;) {
    if (CsvRow row = splitter.next_row(); !row.cells.empty()) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

CellNumber read_number(std::string_view cell) {
  std::string text =
      replace_all(replace_all(std::string(cell), "\xe2\x88\x92", "-"), narrow_space, " ");
  if (text.find("\xef\xbc") != std::string::npos) {
    text = with_narrow_digits(text);
  }
  if (const std::string word = lower_case(text); word == "true" || word == "false") {
    text = word == "true" ? "1" : "0";
  }
  const bool percent = text.ends_with('%');
  text = trim(std::string_view(text).substr(0, text.size() - (percent ? 1 : 0)));
  text.erase(0, text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  CellNumber number{read_with(text, '.', ','), read_with(text, ',', '.')};
  if (percent) {
    number = {hundredth(number.with_point), hundredth(number.with_comma)};
  }
  if (number.is_number()) {
    number.spacing = spacing_of(text, cell.find(narrow_space) != std::string_view::npos);
  }
  return number;
}

}  // namespace manypaths
