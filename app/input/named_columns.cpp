#include "input/named_columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/column_names.hpp"
#include "input/csv_table.hpp"
#include "input/table_columns.hpp"
#include "input/text_file.hpp"

namespace manypaths {
namespace {

// The headers of a book's labels, the likeliest first.
constexpr std::array<std::string_view, 6> id_names{"id",    "trade_id", "tradeid",
                                                   "label", "trade",    "name"};

bool is_remark_name(const std::string& name) {
  return is_one_of(name, "comment comments description note notes remark remarks");
}

std::vector<std::string> texts_of(const CsvTable& table, std::size_t column) {
  std::vector<std::string> texts(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    texts[row] = table.text(row, column);
  }
  return texts;
}

std::vector<std::string> labels_of(const CsvTable& table, std::size_t column) {
  std::vector<std::string> labels = texts_of(table, column);
  if (const auto bad = std::ranges::find_if(labels, is_garbled); bad != labels.end()) {
    refuse("{}:{}: the label {} is not Unicode; save the file as UTF-8", table.file(),
           table.line(bad - labels.begin()), quote(*bad));
  }
  return labels;
}

bool is_blank(const CsvTable& table, std::size_t column) {
  return table.header()[column].empty() &&
         std::ranges::all_of(texts_of(table, column), &std::string::empty);
}

bool is_ignored(const std::string& header, const WantedColumns& wanted) {
  bool ignored = false;
  for (const std::string& name : wanted.ignored) {
    if (name == header || name == variable_of(header)) {
      ignored = true;
      wanted.found_ignored->insert(name);
    }
  }
  return ignored;
}

// Whether it holds words, under a header that is no misspelling of a known name.
bool is_text(const CsvTable& table, std::size_t column, const WantedColumns& wanted) {
  return table.has_labels(column) && !suggest(table.header()[column], wanted.known).ends_with('?');
}

// Returns the column of a book's labels. `names` are the known names of the columns.
std::optional<std::size_t> find_ids(const CsvTable& table, const std::vector<std::string>& names,
                                    const WantedColumns& wanted) {
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    if (const std::string& header = table.header()[column];
        names[column].empty() && !is_ignored(header, wanted) && !is_remark_name(header)) {
      others.push_back(column);
    }
  }
  for (const std::string_view name : id_names) {
    for (const std::size_t column : others) {
      if (plain_name(table.header()[column]) == name) {
        return column;
      }
    }
  }
  for (const std::size_t column : others) {
    if (is_text(table, column, wanted)) {
      return column;
    }
  }
  return std::nullopt;
}

// Fills in the variation's names and labels, and returns the names' columns.
std::vector<std::size_t> choose_columns(const CsvTable& table, const WantedColumns& wanted,
                                        const NameMatcher& matcher, ParameterTable& result,
                                        Diagnostics& notes) {
  const std::vector<std::string> names = matcher.match(table.header(), table.file(), notes);
  const auto ids = wanted.is_book ? find_ids(table, names, wanted) : std::nullopt;
  std::vector<std::size_t> columns;
  std::vector<std::string> skipped;
  for (std::size_t column = 0; column < table.columns(); ++column) {
    const std::string& header = table.header()[column];
    const auto place = [&] {
      return fmt::format("{}:{}: column {}", table.file(), table.header_line(), column + 1);
    };
    const bool names_rows = column == 0 && header.empty() && !table.text(0, 0).empty() &&
                            !read_number(table.text(0, 0)).is_number();
    const bool numbers_rows =
        columns.empty() && (is_index_name(header) || is_one_of(header, "x path"));
    if (is_ignored(header, wanted) || is_blank(table, column)) {
      continue;
    }
    if (!names[column].empty()) {
      if (std::ranges::count(result.names, names[column]) > 0) {
        refuse("{} is a second {}", place(), names[column]);
      }
      result.names.push_back(names[column]);
      columns.push_back(column);
    } else if (wanted.is_book ? ids == column
                              : (is_label_name(header) || names_rows) && result.labels.empty()) {
      result.labels = labels_of(table, column);
    } else if (numbers_rows || is_remark_name(header) || is_sampler_column(header) ||
               is_text(table, column, wanted)) {
      skipped.push_back(header.empty() ? "the row numbers" : header);
    } else {
      const std::string hint = suggest(header, wanted.known);
      refuse("{} is headed {}, which the model does not have; {}{}", place(), quote(header), hint,
             wanted.found_ignored == nullptr
                 ? ""
                 : fmt::format("{} {} skips it", hint.ends_with('?') ? "" : ";",
                               shell_command({"--ignore-columns", variable_of(header)})));
    }
  }
  note_skipped_columns(table.file(), skipped, notes);
  return columns;
}

void read_values(const CsvTable& table, const std::vector<std::size_t>& columns,
                 const WantedColumns& wanted, ParameterTable& result, Diagnostics& notes) {
  std::map<std::size_t, TimeReader> times;  // by column
  for (std::size_t i = 0; wanted.is_book && i < columns.size(); ++i) {
    if (is_time_axis(result.names[i])) {
      times.try_emplace(columns[i], wanted.time_scale, "--book " + result.names[i]);
    }
  }
  for (std::size_t row = 0; row < table.rows(); ++row) {
    result.lines.push_back(table.line(row));
    for (const std::size_t column : columns) {
      const auto reader = times.find(column);
      result.values.push_back(
          reader == times.end()
              ? table.number(row, column)
              : table.time(table.text(row, column), table.line(row), column, reader->second));
    }
  }
  for (const auto& [column, reader] : times) {
    reader.report(notes);
  }
}

}  // namespace

void note_skipped_columns(const std::string& origin, const std::vector<std::string>& names,
                          Diagnostics& notes) {
  if (!names.empty()) {
    notes.note("skipped_columns",
               fmt::format("{}: skipped the columns of {}", origin, first_few(names, 12)));
  }
}

ParameterTable read_named_columns(const std::filesystem::path& file, const WantedColumns& wanted,
                                  Diagnostics& notes) {
  const NameMatcher matcher(wanted.known, wanted.prefix);
  const CsvTable table(
      file,
      {.is_name = [&](const std::string& cell) { return matcher.knows_variable(cell); },
       .needs_header = true,
       .takes_times = wanted.is_book && std::ranges::any_of(wanted.known, is_time_axis),
       .has_ids = wanted.is_book},
      notes);
  if (table.header().empty()) {
    refuse("{}:{}: the numbers need a header above them that names each column", table.file(),
           table.line(0));
  }
  ParameterTable result{{}, {}, table.rows(), {}, table.file(), {}};
  const std::vector<std::size_t> columns = choose_columns(table, wanted, matcher, result, notes);
  if (result.labels.size() > 1 && is_total_name(result.labels.back())) {
    refuse("{}:{}: this row looks like a total of the others; delete it, or give it another label",
           table.file(), table.line(table.rows() - 1));
  }
  if (columns.empty()) {
    refuse("{}:{}: no column has a name of the model's; {}", table.file(), table.header_line(),
           suggest("", wanted.known));
  }
  read_values(table, columns, wanted, result, notes);
  return result;
}

ParameterTable take_named_columns(const ParameterTable& given, const WantedColumns& wanted,
                                  Diagnostics& notes) {
  if (given.values.empty() || given.values.size() != given.rows * given.names.size()) {
    refuse("{} must have whole rows of finite numbers, one for each of {}", given.origin,
           counted(given.names.size(), "name"));
  }
  if (wanted.is_book && given.labels.size() > 1 && is_total_name(given.labels.back())) {
    refuse("{}: the row {} looks like a total of the others; delete it, or give it another label",
           given.origin, quote(given.labels.back()));
  }
  const std::vector<std::string> names =
      NameMatcher(wanted.known, wanted.prefix).match(given.names, given.origin, notes);
  ParameterTable result{{}, {}, given.rows, given.labels, given.origin, {}};
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& header = given.names[column];
    if (is_ignored(header, wanted)) {
      continue;
    }
    if (names[column].empty() && is_sampler_column(header)) {
      notes.note("skipped_columns", fmt::format("{}: skipped the column {}", given.origin, header));
      continue;
    }
    result.names.push_back(names[column].empty() ? header : names[column]);
    columns.push_back(column);
  }
  if (columns.empty()) {
    refuse("{}: no column has a name of the model's; {}", given.origin, suggest("", wanted.known));
  }
  result.values.reserve(given.rows * columns.size());
  for (std::size_t row = 0; row < given.rows; ++row) {
    for (const std::size_t column : columns) {
      if (!std::isfinite(result.values.emplace_back(given.row(row)[column]))) {
        refuse("{} must have finite numbers, but {} is {} in row {}", given.origin,
               printable(given.names[column]), result.values.back(), row);
      }
    }
  }
  return result;
}

}  // namespace manypaths
