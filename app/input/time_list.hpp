#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/option_value.hpp"
#include "core/times.hpp"

namespace manypaths {

inline constexpr std::size_t max_times = 1'000'000;

// Numbers and written times, or @FILE or @FILE:COLUMN for one column or one row of them. They must
// rise. `option` starts each error.
std::vector<double> read_time_list(const OptionValue& list, const std::string& option,
                                   const TimeScale& scale, Diagnostics& notes);

// Refuses such a list if its plain numbers are likely to be dates, such as a spreadsheet's 46492.
// `notes` are those of its reading.
void check_are_not_dates(const std::vector<double>& times, const OptionValue& list,
                         const std::string& option, const TimeScale& scale,
                         const Diagnostics& notes);

}  // namespace manypaths
