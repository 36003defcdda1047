#include "io/csv_layout.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

// The header must lie among this many rows.
constexpr std::size_t sampled_rows = 1000;

// The usual width of the later rows with numbers, which are past any preamble; 0 if there are none.
std::size_t data_width(std::span<const CsvRow> rows) {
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
bool starts_data(std::span<const CsvRow> rows, std::size_t index, std::size_t width,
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
CsvLayout layout_by_shape(std::span<const CsvRow> rows) {
  const std::size_t width = data_width(rows);
  CsvLayout layout;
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

// Known names mark the header better than its place does: a first row of bad cells has no numbers
// either.
std::optional<std::size_t> row_of_names(std::span<const CsvRow> rows, const CsvLayout& layout,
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

// NumPy writes a grid's first row, with its corner of text, as a comment.
bool follows_commented_nodes(std::span<const CsvRow> rows, std::size_t data) {
  if (data == 0 || data >= rows.size()) {
    return false;
  }
  const CsvRow& top = rows[data - 1];
  const std::size_t width = rows[data].cells.size();
  return top.is_comment && top.cells.size() == width && width > 2 &&
         count_numbers(top) + 1 == width && !read_number(top.cells[0]).is_number();
}

struct DataCounts {
  std::size_t cells = 0;
  std::size_t numbers = 0;
  std::size_t widest_row = 0;
  std::size_t unparted_rows = 0;
};

DataCounts count_data(std::span<const CsvRow> data) {
  DataCounts counts;
  for (const CsvRow& row : data) {
    counts.widest_row = std::max(counts.widest_row, row.cells.size());
    if (!row.is_comment) {
      counts.cells += row.cells.size();
      counts.numbers += count_numbers(row);
      counts.unparted_rows += row.cells.size() == 1 ? 1 : 0;
    }
  }
  return counts;
}

// How well a delimiter makes a table of a file. Earlier members count for more.
struct Fitness {
  bool parts_rows_unmistakably = false;  // as a comma or a space never does: numbers have them too
  bool is_regular = false;               // of one width, and all numbers or parted by commas
  bool parts_header = false;
  double share_of_numbers = 0;

  auto operator<=>(const Fitness&) const = default;
};

// Nothing if it makes none. No delimiter at all, '\n', stands for a single column.
std::optional<Fitness> fitness_of(char delimiter, std::span<const CsvRow> rows) {
  const CsvLayout layout = layout_by_shape(rows);
  const std::span data = rows.subspan(layout.first_data);
  const DataCounts counts = count_data(data);
  const bool header_has_commas =
      layout.header && rows[*layout.header].cells[0].find(',') != std::string::npos;
  if (counts.numbers == 0 || (delimiter == '\n' ? header_has_commas : counts.widest_row < 2)) {
    return std::nullopt;
  }
  const std::vector<std::string>& first_row = rows[layout.header.value_or(layout.first_data)].cells;
  if (delimiter == '\t' && first_row[0].ends_with(',')) {
    return std::nullopt;  // tabs only pad what commas part
  }
  const bool parts_first_row = first_row.size() > 1;
  const bool parts_rows =
      parts_first_row && (layout.header || 2 * counts.unparted_rows < data.size());
  return Fitness{
      .parts_rows_unmistakably =
          parts_rows && (delimiter == '\t' || delimiter == ';' || delimiter == '|'),
      .is_regular = layout.is_consistent && (counts.numbers == counts.cells || delimiter == ','),
      .parts_header = layout.header && parts_first_row && delimiter != ' ',
      .share_of_numbers = static_cast<double>(counts.numbers) / static_cast<double>(counts.cells)};
}

}  // namespace

// Of equals, the earlier wins: where semicolons part the cells, commas are decimal, and where
// spaces part the header, "90 100" is two numbers.
char find_delimiter(std::string_view text, const std::string& file) {
  char best = ',';
  std::optional<Fitness> best_fitness;
  for (const char delimiter : {'\t', ';', ',', '|', ' ', '\n'}) {
    std::vector<CsvRow> rows;
    try {
      rows = split_csv(text.substr(0, 1 << 22), delimiter, file, sampled_rows);
    } catch (const InputError&) {
      continue;  // the whole file's reading reports it, if this delimiter would have been right
    }
    if (const std::optional<Fitness> fitness = fitness_of(delimiter, rows);
        fitness > best_fitness) {
      best = delimiter;
      best_fitness = fitness;
    }
  }
  return best;
}

CsvLayout find_layout(std::span<const CsvRow> rows, const std::vector<std::string>& known) {
  CsvLayout layout = layout_by_shape(rows.first(std::min(sampled_rows, rows.size())));
  layout.header = known.empty() && follows_commented_nodes(rows, layout.first_data)
                      ? layout.first_data - 1
                      : row_of_names(rows, layout, known);
  return layout;
}

std::size_t count_numbers(const CsvRow& row) {
  return std::ranges::count_if(
      row.cells, [](const std::string& cell) { return read_number(cell).is_number(); });
}

std::string plain_name(const std::string& name) { return replace_all(lower_case(name), " ", "_"); }

bool is_one_of(const std::string& name, std::string_view words) {
  return std::ranges::count(split(words, ' '), plain_name(name)) > 0;
}

}  // namespace manypaths
