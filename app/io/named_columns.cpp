#include "io/named_columns.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "io/csv_layout.hpp"
#include "io/csv_table.hpp"

namespace manypaths {
namespace {

bool is_index_name(const std::string& name) {
  return name.empty() || is_one_of(name, "# ...1 x index id row path") ||
         plain_name(name).starts_with("unnamed:");
}

bool is_remark_name(const std::string& name) {
  return is_one_of(name, "comment comments description note notes remark remarks");
}

bool is_blank(const CsvTable& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!table.text(row, column).empty()) {
      return false;
    }
  }
  return table.header()[column].empty();
}

}  // namespace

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
    } else if (!(columns.empty() && is_index_name(name)) && !is_blank(table, column) &&
               !is_remark_name(name)) {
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
