#include "input/time_list.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "input/binary_array.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

// One column, or all of a single row.
std::vector<std::size_t> columns_of_times(const CsvTable& csv, const TableSource& source) {
  std::vector<std::size_t> columns = named_columns(csv, source.columns);
  for (std::size_t column = 0; source.columns.empty() && column < csv.columns(); ++column) {
    const bool is_index =
        column == 0 && csv.columns() > 1 && !csv.header().empty() && is_index_name(csv.header()[0]);
    if (!is_index && !csv.has_labels(column)) {
      columns.push_back(column);
    }
  }
  if (columns.empty() || (columns.size() > 1 && (csv.rows() > 1 || !csv.header().empty()))) {
    refuse("{} has {} that could hold the times; name one, as @FILE:COLUMN", quote(csv.file()),
           counted(columns.size(), "column"));
  }
  return columns;
}

std::vector<double> times_in_csv(const TableSource& source, const std::string& option,
                                 const TimeScale& scale, Diagnostics& notes) {
  const CsvTable csv(
      source.file,
      {.is_name = [&](const std::string& cell) { return is_among(cell, source.columns); },
       .needs_header = !source.columns.empty(),
       .takes_times = true},
      notes);
  const std::vector<std::size_t> columns = columns_of_times(csv, source);
  TimeReader reader(scale, option, csv.header().empty() ? "" : csv.header()[columns[0]]);
  std::vector<double> times;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    for (const std::size_t column : columns) {
      times.push_back(csv.time(csv.text(row, column), csv.line(row), column, reader));
    }
  }
  if (reader.has_read_dates_as_numbers()) {
    refuse(
        "{} has numbers that look like dates; write dates as 2027-03-19 with --today, or tenors if "
        "so long a time is meant",
        quote(csv.file()));
  }
  reader.report(notes);
  return times;
}

}  // namespace

std::vector<double> read_time_list(const OptionValue& list, const std::string& option,
                                   const TimeScale& scale, Diagnostics& notes) {
  std::vector<double> times;
  const std::string text = list.only_text();
  if (!text.starts_with('@')) {
    TimeReader reader(scale, option);
    const std::string what = option + ": a time";
    for (const OptionItem& item : list.split_items()) {
      const std::string* written = std::get_if<std::string>(&item);
      times.push_back(written != nullptr ? reader.from_text(*written, what) : to_real(item, what));
    }
    reader.report(notes);
  } else if (const TableSource source(text.substr(1)); kind_of(source.file) == FileKind::text) {
    times = times_in_csv(source, option, scale, notes);
  } else {
    times = read_binary_times(text.substr(1), scale, notes);
  }
  if (times.empty()) {
    refuse("{} has no times", option);
  }
  if (times.size() > max_times) {
    refuse("{} has {}, and the limit is {}", option, counted(times.size(), "time"),
           with_commas(max_times));
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(times[i]) || (i > 0 && times[i] <= times[i - 1])) {
      refuse("{}: the times must be finite and rise, but number {} is {}{}", option, i + 1,
             scale.describe(times[i]), i > 0 ? ", after " + scale.describe(times[i - 1]) : "");
    }
  }
  return times;
}

// Typed numbers are taken at their word if the model's unit is unknown, or is short enough for
// them.
void check_are_not_dates(const std::vector<double>& times, const OptionValue& list,
                         const std::string& option, const TimeScale& scale,
                         const Diagnostics& notes) {
  const bool were_converted = std::ranges::any_of(notes, [&](const Diagnostic& note) {
    return note.code == codes::converted_time && note.message.starts_with(option + ":");
  });
  if (!were_converted && (list.only_text().starts_with('@') || scale.declared_unit > day_seconds) &&
      scale.could_be_dates(times)) {
    refuse(
        "{} starts at {} {}, which looks like a date that has become a number; write dates as "
        "2027-03-19 with --today, or tenors if so long a time is meant",
        option, times[0], scale.unit_name());
  }
}

}  // namespace manypaths
