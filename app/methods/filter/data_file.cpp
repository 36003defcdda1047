#include "methods/filter/data_file.hpp"

#include <cmath>
#include <functional>
#include <manypaths/math.hpp>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/column_names.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

using Names = std::vector<std::string>;
using Columns = std::vector<std::size_t>;

Names with_time(Names names) {
  names.insert(names.begin(), "time");
  return names;
}

bool names_times(const std::string& header) {
  return is_time_axis(header) || is_one_of(header, "times date dates datetime timestamp") ||
         !time_unit_in(header).empty();
}

// `names` has the known name for each header, or an empty one.
std::size_t find_time_column(const ParameterTable& data, const Names& headers, const Names& names,
                             const std::function<bool(std::size_t)>& has_written_times) {
  Columns found;
  Names found_headers;
  const bool has_time = std::ranges::count(names, "time") > 0;
  for (std::size_t column = 0; column < headers.size(); ++column) {
    if (has_time ? names[column] == "time"
                 : names[column].empty() &&
                       (names_times(headers[column]) || has_written_times(column))) {
      found.push_back(column);
      found_headers.push_back(headers[column]);
    }
  }
  if (found.size() != 1) {
    refuse(
        "{} has {} of times or dates, among {}; head the right one time, or name it as FILE:COLUMN",
        data.origin, found.empty() ? "no column" : "more than one column",
        printable(first_few(found.empty() ? headers : found_headers, 12)));
  }
  return found[0];
}

// Completes the places of the data's names among the headers. `columns` has those that the user
// named: none, the time's, or all.
Columns find_data_columns(const ParameterTable& data, const Names& headers, Columns columns,
                          const std::function<bool(std::size_t)>& has_written_times,
                          Diagnostics& notes) {
  const Names names = NameMatcher(data.names, "").match(headers, data.origin, notes);
  if (columns.empty()) {
    columns.push_back(find_time_column(data, headers, names, has_written_times));
  }
  for (const std::string& name : std::span(data.names).subspan(columns.size())) {
    if (const auto count = std::ranges::count(names, name); count != 1) {
      refuse(
          "{} has {} column {}; its columns are {}, and the filter needs {}; FILE:COLUMN,COLUMN "
          "names others for those",
          data.origin, count == 0 ? "no" : "more than one", quote(name),
          printable(first_few(headers, 12)), first_few(data.names, 12));
    }
    columns.push_back(std::ranges::find(names, name) - names.begin());
  }
  Names skipped;
  for (std::size_t column = 0; column < headers.size(); ++column) {
    if (std::ranges::count(columns, column) == 0 && !is_index_name(headers[column])) {
      skipped.push_back(headers[column]);
    }
  }
  if (!skipped.empty()) {
    notes.note("skipped_columns",
               fmt::format("{}: skipped the columns of {}", data.origin, first_few(skipped, 12)));
  }
  return columns;
}

// `first` is the text of the first time.
void note_kind_of_times(Observations& data, const std::string& first, const TimeReader& times,
                        const TimeScale& scale) {
  data.has_dates = read_date(first).has_value();
  data.is_rescaled = times.rescales() && !is_written_time(first);
  if (data.has_dates && scale.today.empty()) {
    refuse(
        "{} has dates, so the filter needs --today or --start, with the date on which the paths "
        "begin; the first observation is on {}",
        data.rows.origin, write_date(*read_date(first)));
  }
}

void check_rows(const Observations& observations, const TimeScale& scale, Diagnostics& notes) {
  const ParameterTable& data = observations.rows;
  for (std::size_t row = 0; row < data.rows; ++row) {
    const double time = data.row(row)[0];
    if (!std::isfinite(time)) {
      refuse("{}: the time is {}, but must be finite", observations.place(row), time);
    }
    if (row > 0 && time < data.row(row - 1)[0]) {
      refuse("{}: the time is {}, after {}; sort the rows by time", observations.place(row),
             scale.describe(time), scale.describe(data.row(row - 1)[0]));
    }
    if (std::ranges::any_of(data.row(row), [](double value) { return std::isinf(value); })) {
      refuse("{}: a value is infinite; leave a missing one as NaN", observations.place(row));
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

std::string Observations::place(std::size_t row) const {
  return rows.lines.empty() ? fmt::format("{}, row {}", rows.origin, row) : rows.place(row);
}

Observations read_data_file(const std::string& source, const Names& wanted, const TimeScale& scale,
                            Diagnostics& notes) {
  const TableSource named(source);
  const Names names = with_time(wanted);
  if (named.columns.size() > 1 && named.columns.size() != names.size()) {
    refuse("--data has {} named after the file, and the filter needs {}: those of {}",
           counted(named.columns.size(), "column"), names.size(), first_few(names, 12));
  }
  const NameMatcher matcher(names, "");
  const auto is_name = [&](const std::string& cell) {
    return matcher.knows_variable(cell) || is_among(cell, named.columns);
  };
  const CsvTable table(named.file, {.is_name = is_name, .needs_header = true, .takes_times = true},
                       notes);
  Observations found{{names, {}, table.rows(), {}, table.file(), {}}};
  ParameterTable& data = found.rows;
  if (table.header().empty()) {
    refuse("{}:{}: the numbers need a header above them that names the columns {}", table.file(),
           table.line(0), first_few(names, 12));
  }
  const Columns columns = find_data_columns(
      data, table.header(), named_columns(table, named.columns),
      [&](std::size_t column) { return is_written_time(table.text(0, column)); }, notes);
  TimeReader times(scale, "--data", table.header()[columns[0]]);
  note_kind_of_times(found, table.text(0, columns[0]), times, scale);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    data.lines.push_back(table.line(row));
    data.values.push_back(
        table.time(table.text(row, columns[0]), table.line(row), columns[0], times));
    for (const std::size_t column : std::span(columns).subspan(1)) {
      const std::string cell = table.text(row, column);
      const bool is_missing = cell.empty() || is_one_of(cell, "na n/a #n/a <na> nan null none");
      data.values.push_back(is_missing ? mp::not_a_number() : table.number(row, column));
    }
  }
  times.report(notes);
  found.could_be_dates = times.has_read_dates_as_numbers();
  check_rows(found, scale, notes);
  return found;
}

Observations take_data(const ParameterTable& given, const Names& wanted, const TimeScale& scale,
                       Diagnostics& notes) {
  Observations found{{with_time(wanted), {}, given.rows, {}, given.origin, {}}};
  ParameterTable& data = found.rows;
  const Columns columns =
      find_data_columns(data, given.names, {}, [](std::size_t /*column*/) { return false; }, notes);
  TimeReader times(scale, "--data", given.names[columns[0]]);
  note_kind_of_times(found, given.labels.empty() ? "" : given.labels[0], times, scale);
  for (std::size_t row = 0; row < data.rows; ++row) {
    const std::string place = found.place(row) + ": the time";
    data.values.push_back(given.labels.empty()
                              ? times.from_number(given.row(row)[columns[0]], place)
                              : times.from_text(given.labels.at(row), place));
    for (const std::size_t column : std::span(columns).subspan(1)) {
      const double value = given.row(row)[column];
      data.values.push_back(std::isnan(value) ? mp::not_a_number() : value);
    }
  }
  times.report(notes);
  found.could_be_dates = times.has_read_dates_as_numbers();
  check_rows(found, scale, notes);
  return found;
}

}  // namespace manypaths
