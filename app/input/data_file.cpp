#include "input/data_file.hpp"

#include <cmath>
#include <manypaths/math.hpp>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/column_names.hpp"
#include "input/csv_table.hpp"

namespace manypaths {
namespace {

std::vector<std::string> with_time(std::vector<std::string> names) {
  names.insert(names.begin(), "time");
  return names;
}

// The place of each of the data's names among the headers.
std::vector<std::size_t> find_data_columns(const Variation& data,
                                           const std::vector<std::string>& headers,
                                           Diagnostics& notes) {
  const std::vector<std::string> names =
      NameMatcher(data.names, "").match(headers, data.origin, notes);
  std::vector<std::size_t> columns;
  for (const std::string& name : data.names) {
    if (const auto count = std::ranges::count(names, name); count != 1) {
      refuse("{} has {} column {}; its columns are {}, and the filter needs {}", data.origin,
             count == 0 ? "no" : "more than one", quote(name), printable(first_few(headers, 12)),
             first_few(data.names, 12));
    }
    columns.push_back(std::ranges::find(names, name) - names.begin());
  }
  std::vector<std::string> skipped;
  for (std::size_t column = 0; column < headers.size(); ++column) {
    if (names[column].empty() && !is_index_name(headers[column])) {
      skipped.push_back(headers[column]);
    }
  }
  if (!skipped.empty()) {
    notes.note("skipped_columns",
               fmt::format("{}: skipped the columns of {}", data.origin, first_few(skipped, 12)));
  }
  return columns;
}

void check_rows(const Variation& data, Diagnostics& notes) {
  const auto place = [&](std::size_t row) {
    return data.lines.empty() ? fmt::format("{}, row {}", data.origin, row) : data.place(row);
  };
  for (std::size_t row = 0; row < data.rows; ++row) {
    const double time = data.row(row)[0];
    if (!(time >= 0 && time < mp::infinity)) {
      refuse("{}: the time is {}, but must be finite, and the model starts at 0", place(row), time);
    }
    if (row > 0 && time <= data.row(row - 1)[0]) {
      refuse("{}: the time is {}, after {}; sort the rows by time, with one row for each",
             place(row), time, data.row(row - 1)[0]);
    }
    if (std::ranges::any_of(data.row(row), [](double value) { return std::isinf(value); })) {
      refuse("{}: a value is infinite; leave a missing one as NaN", place(row));
    }
  }
  for (std::size_t column = 1; column < data.names.size(); ++column) {
    const std::string& name = data.names[column];
    if (const std::size_t missing = std::ranges::count_if(data.column(column), mp::is_nan);
        missing > 0) {
      const std::string text = fmt::format("{}: {} is missing in {} of {}", data.origin, name,
                                           with_commas(missing), counted(data.rows, "row"));
      missing == data.rows ? notes.warn("missing_data", text, {name})
                           : notes.note("missing_data", text, {name});
    }
  }
}

}  // namespace

Variation read_data_file(const std::filesystem::path& file, const std::vector<std::string>& wanted,
                         const TimeScale& scale, Diagnostics& notes) {
  const NameMatcher matcher(with_time(wanted), "");
  const CsvTable table(
      file,
      {.is_name = [&](const std::string& cell) { return matcher.knows_variable(cell); },
       .header_is_first = true,
       .takes_times = true},
      notes);
  Variation data{with_time(wanted), {}, table.rows(), {}, table.file(), {}};
  if (table.header().empty()) {
    refuse("{}:{}: the numbers need a header above them that names the columns {}", table.file(),
           table.line(0), first_few(data.names, 12));
  }
  const std::vector<std::size_t> columns = find_data_columns(data, table.header(), notes);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    data.lines.push_back(table.line(row));
    data.values.push_back(
        table.time(table.text(row, columns[0]), table.line(row), columns[0], scale));
    for (const std::size_t column : std::span(columns).subspan(1)) {
      const std::string cell = table.text(row, column);
      const bool is_missing = cell.empty() || is_one_of(cell, "na n/a #n/a <na> nan null none");
      data.values.push_back(is_missing ? mp::not_a_number() : table.number(row, column));
    }
  }
  check_rows(data, notes);
  return data;
}

Variation take_data(const Variation& given, const std::vector<std::string>& wanted,
                    Diagnostics& notes) {
  Variation data{with_time(wanted), {}, given.rows, {}, given.origin, {}};
  const std::vector<std::size_t> columns = find_data_columns(data, given.names, notes);
  for (std::size_t i = 0; i < data.rows * columns.size(); ++i) {
    const double value = given.row(i / columns.size())[columns[i % columns.size()]];
    data.values.push_back(std::isnan(value) ? mp::not_a_number() : value);
  }
  check_rows(data, notes);
  return data;
}

}  // namespace manypaths
