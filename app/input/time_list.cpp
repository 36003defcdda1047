#include "input/time_list.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "input/array_file.hpp"
#include "input/binary_array.hpp"
#include "input/csv_table.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

std::vector<double> times_in_csv(const std::string& file, const TimeScale& scale,
                                 Diagnostics& notes) {
  const CsvTable csv(file, {.header_is_first = true, .takes_times = true}, notes);
  const std::vector<std::string>& header = csv.header();
  const std::size_t first =
      csv.columns() == 2 && !header.empty() && is_index_name(header[0]) ? 1 : 0;
  if (csv.columns() > first + 1 && (csv.rows() > 1 || !header.empty())) {
    refuse("{} has {} columns, but must have the times alone", quote(file), csv.columns());
  }
  if (!header.empty() && header.back().find_first_of("0123456789") != std::string::npos) {
    notes.warn("possible_header",
               fmt::format("{}: took {} for a name; check that it is not a mistyped time", file,
                           quote(header.back())));
  }
  std::vector<double> times;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    for (std::size_t column = first; column < csv.columns(); ++column) {
      times.push_back(csv.time(csv.text(row, column), csv.line(row), column, scale));
    }
  }
  return times;
}

}  // namespace

std::vector<double> read_time_list(const std::string& text, const std::string& option,
                                   const TimeScale& scale, Diagnostics& notes) {
  std::vector<double> times;
  if (!text.starts_with('@')) {
    for (const std::string_view item : split(text, ',')) {
      times.push_back(parse_time(item, option + ": a time", scale));
    }
  } else if (const std::string file = text.substr(1);
             kind_of(TableSource(file).file) == FileKind::text) {
    times = times_in_csv(file, scale, notes);
  } else if (const auto rows = read_array_file(file, notes); rows.size() == 1) {
    times = rows[0];
  } else {
    refuse("{}: {} is a matrix, and not a list of times", option, quote(file));
  }
  if (times.size() > most_times) {
    refuse("{} has {}, and the limit is {}", option, counted(times.size(), "time"),
           with_commas(most_times));
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(times[i]) || (i > 0 && times[i] <= times[i - 1])) {
      refuse("{}: the times must be finite and rise, but number {} is {}{}", option, i + 1,
             times[i], i > 0 ? fmt::format(", after {}", times[i - 1]) : "");
    }
  }
  return times;
}

}  // namespace manypaths
