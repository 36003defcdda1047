// A filter's --data: a row for each observation.
#pragma once

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "model/parameter_table.hpp"

namespace manypaths {

struct Observations {
  // The time, which never falls, and then the wanted columns, with NaN for an empty cell or NA.
  ParameterTable rows;
  bool has_dates = false;
  bool is_rescaled = false;     // whether the times were numbers in another unit than the model's
  bool could_be_dates = false;  // whether those numbers look like years or dates

  // Names a row in an error.
  [[nodiscard]] std::string place(std::size_t row) const;
};

// The times are in the column `time`, or else in the only other one that holds times or dates. Any
// further column is skipped with a note. `source` is FILE or FILE:COLUMN,COLUMN.
Observations read_data_file(const std::string& source, const std::vector<std::string>& wanted,
                            const TimeScale& scale, Diagnostics& notes);

// Takes the data from columns that a program gives. Any labels are the times, as text.
Observations take_data(const ParameterTable& given, const std::vector<std::string>& wanted,
                       const TimeScale& scale, Diagnostics& notes);

}  // namespace manypaths
