#include "input/csv_layout.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "core/times.hpp"

namespace manypaths {
namespace {

// The header must lie among this many rows.
constexpr std::size_t sampled_rows = 1000;

bool is_data(const CsvRow& row) { return !row.is_comment && count_numbers(row) > 0; }

// With the letters O and l for the digits 0 and 1.
bool reads_as_number(std::string cell) {
  std::ranges::replace_if(cell, [](char c) { return c == 'O' || c == 'o'; }, '0');
  std::ranges::replace_if(cell, [](char c) { return c == 'l' || c == 'I'; }, '1');
  return cell.size() > 2 && read_number(cell).is_number();
}

// Such as "about 90", but not "Column 1" or "Spot 2027".
bool holds_a_value(const std::string& cell) {
  return std::ranges::any_of(split(cell, ' '), [](std::string_view word) {
    const std::optional<double> number = read_number(word).with_point;
    const bool is_year = word.size() == 4 && number >= 1900 && number <= 2100;
    return number && word != "0" && word != "1" && !is_year;
  });
}

// Names may all have digits, as Tokyo's tickers do. A slip is alone in that.
bool is_names(const CsvRow& row) {
  const auto has_digit = [](const std::string& cell) {
    return cell.find_first_of("0123456789") != std::string::npos;
  };
  const std::string& last = row.cells.back();
  const bool ends_in_slip = (is_mistyped_number(last) || holds_a_value(last)) &&
                            !Tenor::read(last) &&
                            (row.cells.size() == 1 || !has_digit(row.cells.end()[-2]));
  return !row.is_comment && count_numbers(row) == 0 && !last.empty() && !is_missing_value(last) &&
         std::ranges::none_of(row.cells, reads_as_number) && !ends_in_slip;
}

bool has_known_name(const CsvRow& row, const CsvExpectation& expected) {
  return expected.is_name && std::ranges::any_of(row.cells, expected.is_name);
}

// Such as "1 Mo" or "2027-03-19 06:00", whose space parts no cells.
bool has_time_with_space(std::string_view text) {
  return std::ranges::any_of(split(text.substr(0, 1 << 16), '\n'), [](std::string_view line) {
    return trim(line).find(' ') != std::string_view::npos && is_written_time(trim(line));
  });
}

// The most rows of numbers that have one width, counting a header above them as one more.
struct Block {
  std::size_t rows = 0;
  std::size_t width = 0;

  auto operator<=>(const Block&) const = default;
};

Block largest_block(std::span<const CsvRow> rows, std::size_t least_columns) {
  std::set<std::size_t> header_widths;
  std::map<std::size_t, std::size_t> counts;
  bool header_has_comma = false;
  Block largest;
  for (const CsvRow& row : rows) {
    const std::size_t width = row.cells.size();
    if (count_numbers(row) == 0) {
      header_widths.insert(width);
      header_has_comma =
          !row.is_comment && width == 1 && row.cells[0].find(',') != std::string::npos;
    }
    // In both of these cases commas part the cells, and this delimiter does not.
    const bool is_cut_wrongly = width == 1 ? header_has_comma : row.cells[0].ends_with(',');
    if (is_data(row) && width >= least_columns && !is_cut_wrongly) {
      // R quotes its row names, and gives them no header.
      const bool has_header =
          header_widths.contains(width) || (row.starts_quoted && header_widths.contains(width - 1));
      largest = std::max(largest, {++counts[width] + (has_header ? 1 : 0), width});
    }
  }
  return largest;
}

// Among the rows with known names, returns the last one before the first data that follows such a
// row. NumPy writes its header as a comment, which counts if there is no other.
std::optional<std::size_t> header_by_names(std::span<const CsvRow> rows,
                                           const CsvExpectation& expected, bool in_comments) {
  std::optional<std::size_t> header;
  for (std::size_t i = 0; i < rows.size() && !(header && is_data(rows[i])); ++i) {
    if (rows[i].is_comment == in_comments && count_numbers(rows[i]) == 0 &&
        has_known_name(rows[i], expected)) {
      header = i;
    }
  }
  return header;
}

// The header is a row of text about as wide as the data: the last above the first full row of
// numbers, or in a table with labels the last above the first data that follows any.
CsvLayout layout_by_shape(std::span<const CsvRow> rows, const CsvExpectation& expected) {
  const std::size_t width = largest_block(rows, expected.least_columns).width;
  const auto is_full = [&](const CsvRow& row) {
    return !row.is_comment && row.cells.size() == width && count_numbers(row) == width;
  };
  const std::size_t end = std::ranges::find_if(rows, is_full) - rows.begin();
  CsvLayout layout;
  for (std::size_t i = 0; i < end && !(end == rows.size() && layout.header && is_data(rows[i]));
       ++i) {
    const std::size_t size = rows[i].cells.size();
    const bool is_above_quoted = i + 1 < rows.size() && rows[i + 1].starts_quoted;
    const bool is_under_header = layout.header && rows[*layout.header].line + 1 == rows[i].line;
    if (is_names(rows[i]) && (!is_under_header || has_known_name(rows[i], expected)) &&
        (size >= width || (size + 1 == width && is_above_quoted))) {
      layout = {i, i + 1};
    }
  }
  if (layout.header) {
    return layout;
  }
  // Without one, the data starts at the first row that has the width, or that has only numbers.
  layout.first_data = std::ranges::find_if(rows,
                                           [&](const CsvRow& row) {
                                             return !row.is_comment && !is_names(row) &&
                                                    (row.cells.size() >= width ||
                                                     count_numbers(row) == row.cells.size());
                                           }) -
                      rows.begin();
  // NumPy writes names, or a grid's corner and first row, as a comment.
  if (const std::size_t first = layout.first_data; first > 0 && first < rows.size()) {
    const CsvRow& top = rows[first - 1];
    const std::size_t numbers = count_numbers(top);
    if (top.is_comment && top.cells.size() == width && is_full(rows[first]) &&
        !read_number(top.cells[0]).is_number() &&
        (numbers == 0 || (width > 2 && numbers + 1 == width))) {
      layout.header = first - 1;
    }
  }
  return layout;
}

}  // namespace

std::vector<CsvRow> with_times_as_numbers(std::vector<CsvRow> rows,
                                          const CsvExpectation& expected) {
  for (CsvRow& row : expected.takes_times ? std::span(rows) : std::span<CsvRow>()) {
    if (row.cells.size() >= expected.least_columns &&
        (count_numbers(row) > 0 || !has_known_name(row, expected))) {
      std::ranges::replace_if(row.cells, is_written_time, "1");
    }
  }
  return rows;
}

// In a tie, a delimiter that gives several columns wins, and then the earlier one: where semicolons
// part the cells, commas are decimal.
char find_delimiter(std::string_view text, const std::string& file,
                    const CsvExpectation& expected) {
  char best = ',';
  std::pair<std::size_t, bool> best_score{0, true};
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (delimiter == ' ' && expected.takes_times && has_time_with_space(text)) {
      continue;
    }
    std::vector<CsvRow> rows;
    try {
      rows = with_times_as_numbers(
          split_csv(text.substr(0, 1 << 22), delimiter, file, sampled_rows), expected);
    } catch (const InputError&) {
      continue;  // the whole file's reading reports it, if this delimiter would have been right
    }
    const Block block = largest_block(rows, expected.least_columns);
    if (const std::pair score(block.rows, block.width > 1); score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

CsvLayout find_layout(std::span<const CsvRow> rows, const CsvExpectation& expected) {
  rows = rows.first(std::min(sampled_rows, rows.size()));
  for (const bool in_comments : {false, true}) {
    if (const auto header =
            expected.needs_header ? header_by_names(rows, expected, in_comments) : std::nullopt) {
      return {header, *header + 1};
    }
  }
  return layout_by_shape(rows, expected);
}

std::size_t count_numbers(const CsvRow& row) {
  return std::ranges::count_if(
      row.cells, [](const std::string& cell) { return read_number(cell).is_number(); });
}

bool is_mistyped_number(const std::string& cell) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  const auto first =
      std::ranges::find_if(cell, [](unsigned char c) { return std::isalnum(c) != 0; });
  const bool has_word = !std::ranges::search_n(cell, 3, true, {}, is_letter).empty();
  const bool starts_as_number = first != cell.end() && !is_letter(*first) && !has_word;
  return !read_number(cell).is_number() && !Tenor::read(cell) && !read_date(cell) &&
         (starts_as_number || reads_as_number(cell));
}

bool is_missing_value(const std::string& cell) {
  return cell.starts_with('#') || is_one_of(cell, "na n/a nan null none inf -inf -");
}

std::string plain_name(const std::string& name) { return replace_all(lower_case(name), " ", "_"); }

bool is_among(const std::string& name, const std::vector<std::string>& names) {
  return std::ranges::count(names, plain_name(name), plain_name) > 0;
}

bool is_one_of(const std::string& name, std::string_view words) {
  return std::ranges::count(split(words, ' '), plain_name(name)) > 0;
}

}  // namespace manypaths
