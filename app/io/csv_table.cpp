#include "io/csv_table.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace manypaths {
namespace {

constexpr std::size_t most_bytes = 256'000'000;

// The header must lie among this many rows.
constexpr std::size_t sampled_rows = 1000;

std::size_t count_numbers(const CsvRow& row) {
  return std::ranges::count_if(
      row.cells, [](const std::string& cell) { return read_number(cell).is_number(); });
}

// Where the header and the data begin.
struct Layout {
  std::optional<std::size_t> header;
  std::size_t first_data = 0;
  bool is_consistent = false;
};

// The usual width of the later rows with numbers, which are past any preamble; 0 if there are none.
std::size_t data_width(const std::vector<CsvRow>& rows) {
  std::vector<std::size_t> widths;
  for (const CsvRow& row : rows) {
    if (!row.is_comment && count_numbers(row) > 0) {
      widths.push_back(row.cells.size());
    }
  }
  const auto middle = widths.begin() + std::ssize(widths) * 3 / 4;
  std::nth_element(widths.begin() + std::ssize(widths) / 2, middle, widths.end());
  return widths.empty() ? 0 : *middle;
}

// A row of text and numbers, such as "created, 2024", is a note if a new header follows it.
bool starts_data(const std::vector<CsvRow>& rows, std::size_t index, std::size_t width,
                 std::optional<std::size_t> header) {
  const CsvRow& row = rows[index];
  const std::size_t numbers = count_numbers(row);
  if (row.is_comment || numbers == 0) {
    return false;
  }
  if (numbers == row.cells.size()) {
    return numbers == width || header;
  }
  const auto is_new_header = [&](const CsvRow& later) {
    return !later.is_comment && later.cells.size() == width && count_numbers(later) == 0 &&
           !(header && later.cells == rows[*header].cells);
  };
  return row.cells.size() == width &&
         std::none_of(rows.begin() + static_cast<std::ptrdiff_t>(index), rows.end() - 1,
                      is_new_header);
}

// The header is the last row of text above the data that is about as wide as the data.
Layout find_layout(const std::vector<CsvRow>& rows) {
  const std::size_t width = data_width(rows);
  Layout layout;
  for (; width > 0 && layout.first_data < rows.size(); ++layout.first_data) {
    if (starts_data(rows, layout.first_data, width, layout.header)) {
      layout.is_consistent = !layout.header || rows[*layout.header].cells.size() == width;
      break;
    }
    const CsvRow& row = rows[layout.first_data];
    const std::size_t size = row.cells.size();
    // R leaves out the header of its row names.
    const bool fits = size == width || size + 1 == width || (size > width && !row.is_comment);
    const bool yields = row.is_comment && layout.header && size < rows[*layout.header].cells.size();
    if (count_numbers(row) == 0 && fits && !yields) {
      layout.header = layout.first_data;
    }
  }
  return layout;
}

// The delimiter that makes numbers of the most cells. Of equals, the earlier wins: where semicolons
// part the cells, commas are decimal.
char find_delimiter(std::string_view text, const std::string& file) {
  char best = ',';
  double best_score = -1;
  for (const char delimiter : {'\t', ';', ',', '|', '\n', ' '}) {
    std::vector<CsvRow> rows;
    try {
      rows = split_csv(text.substr(0, 1 << 22), delimiter, file, sampled_rows);
    } catch (const InputError&) {
      continue;  // the whole file's reading reports it, if this delimiter would have been right
    }
    const Layout layout = find_layout(rows);
    double numbers = 0;
    double cells = 0;
    std::size_t width = 0;
    std::size_t unparted = 0;
    for (std::size_t i = layout.first_data; i < rows.size(); ++i) {
      numbers += static_cast<double>(rows[i].is_comment ? 0 : count_numbers(rows[i]));
      cells += static_cast<double>(rows[i].is_comment ? 0 : rows[i].cells.size());
      width = std::max(width, rows[i].cells.size());
      unparted += rows[i].cells.size() == 1 && !rows[i].is_comment ? 1 : 0;
    }
    const bool header_has_columns =
        layout.header && rows[*layout.header].cells[0].find(',') != std::string::npos;
    if (numbers == 0 || (delimiter == '\n' ? header_has_columns : width < 2)) {
      continue;
    }
    // A tab or a semicolon that parts the rows is always the delimiter, and a comma only if the
    // header agrees.
    const bool parts_first_row = rows[layout.header.value_or(layout.first_data)].cells.size() > 1;
    const bool sure = parts_first_row &&
                      (layout.header || 2 * unparted < rows.size() - layout.first_data) &&
                      (delimiter == '\t' || delimiter == ';' || delimiter == '|');
    // Failing that, a header that it parts counts for more than the share of numbers.
    const bool parts_header = layout.header && parts_first_row && delimiter != ' ';
    const double score = (sure ? 4 : 0) + (parts_header ? 1 : 0) +
                         (layout.is_consistent && numbers == cells ? 2 : 0) +
                         (layout.is_consistent && delimiter == ',' ? 2 : 0) + numbers / cells;
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

// "Dividend yield" is dividend_yield.
std::string plain_name(const std::string& name) { return replace_all(lower_case(name), " ", "_"); }

bool is_one_of(const std::string& name, std::string_view words) {
  return std::ranges::count(split(words, ' '), plain_name(name)) > 0;
}

bool is_index_name(const std::string& name) {
  return name.empty() || is_one_of(name, "# ...1 x index id row path") ||
         plain_name(name).starts_with("unnamed:");
}

bool is_label_name(const std::string& name) { return is_one_of(name, "label name scenario"); }
bool is_remark_name(const std::string& name) {
  return is_one_of(name, "comment comments description note notes remark remarks");
}

// Known names mark the header better than its place does: a first row of bad cells has no numbers
// either.
std::optional<std::size_t> row_of_names(const std::vector<CsvRow>& rows, const Layout& layout,
                                        const std::vector<std::string>& known) {
  for (std::size_t i = std::min(layout.first_data + 1, rows.size()); i-- > 0;) {
    const auto is_known = [&](const std::string& cell) {
      return std::ranges::count(known, plain_name(cell), plain_name) > 0;
    };
    if (count_numbers(rows[i]) == 0 && (!rows[i].is_comment || layout.header == i) &&
        std::ranges::any_of(rows[i].cells, is_known)) {
      return i;
    }
  }
  return layout.header;
}

}  // namespace

CsvTable::CsvTable(const std::filesystem::path& file, const std::vector<std::string>& known)
    : file_(file) {
  std::string text = read_text_file(file, most_bytes);
  char delimiter = 0;
  if (lower_case(text.substr(0, 4)) == "sep=" && text.size() > 5 &&
      text[5] == '\n') {  // Excel's hint
    delimiter = text[4];
    text.erase(0, 5);
  }
  delimiter = delimiter != 0 ? delimiter : find_delimiter(text, file_);
  std::vector<CsvRow> rows = split_csv(text, delimiter, file_);
  Layout layout = find_layout(
      {rows.begin(), rows.begin() + std::min<std::ptrdiff_t>(sampled_rows, std::ssize(rows))});
  layout.header = row_of_names(rows, layout, known);
  // NumPy writes a grid's first row, with its corner of text, as a comment.
  if (const std::size_t data = layout.first_data;
      known.empty() && data > 0 && data < rows.size() && rows[data - 1].is_comment &&
      rows[data - 1].cells.size() == rows[data].cells.size() && rows[data].cells.size() > 2 &&
      count_numbers(rows[data - 1]) + 1 == rows[data].cells.size() &&
      !read_number(rows[data - 1].cells[0]).is_number()) {
    layout.header = data - 1;
  }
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

Variation read_named_columns(const std::filesystem::path& file,
                             const std::vector<std::string>& known, const std::string& prefix) {
  const CsvTable table(file, known);
  if (table.header().empty()) {
    refuse("{}:{}: the numbers need a header above them that names each column", table.file(),
           table.line(0));
  }
  Variation result{{}, {}, table.rows(), {}, table.file(), {}};
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    const std::string& given = table.header()[column];
    const std::string name =
        given.substr(lower_case(given).starts_with(prefix) ? prefix.size() : 0);
    auto match = std::ranges::find(known, name);
    if (match == known.end() && std::ranges::count(known, plain_name(name), plain_name) == 1) {
      match = std::ranges::find(known, plain_name(name), plain_name);
    }

    const auto is_blank = [&] {
      for (std::size_t row = 0; row < table.rows(); ++row) {
        if (!table.text(row, column).empty()) {
          return false;
        }
      }
      return name.empty();
    };
    const bool names_rows = column == 0 && name.empty() && !table.text(0, 0).empty() &&
                            !read_number(table.text(0, 0)).is_number();
    if (match != known.end()) {
      if (std::ranges::count(result.names, *match) > 0) {
        refuse("{}:{}: column {} is a second {}", table.file(), table.header_line(), column + 1,
               *match);
      }
      result.names.push_back(*match);
      columns.push_back(column);
    } else if ((is_label_name(name) || names_rows) && result.labels.empty()) {
      for (std::size_t row = 0; row < table.rows(); ++row) {
        result.labels.push_back(table.text(row, column));
      }
    } else if (!(columns.empty() && is_index_name(name)) && !is_blank() && !is_remark_name(name)) {
      refuse("{}:{}: column {} is headed {}, which the model does not have; {}", table.file(),
             table.header_line(), column + 1, quote(given), suggest(name, known));
    }
  }
  if (result.labels.size() > 1 && is_one_of(result.labels.back(), "total sum")) {
    refuse("{}:{}: this row looks like a total of the others; delete it, or give it another label",
           table.file(), table.line(table.rows() - 1));
  }
  if (columns.empty()) {
    refuse("{}:{}: no column has a name of the model's; {}", table.file(), table.header_line(),
           suggest("", known));
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    result.lines.push_back(table.line(row));
    for (const std::size_t column : columns) {
      result.values.push_back(table.number(row, column));
    }
  }
  return result;
}

}  // namespace manypaths
