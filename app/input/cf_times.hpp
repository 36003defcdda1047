// Time coordinates as the CF conventions write them: dates as "hours since 2020-01-01", and
// durations as "hours".
#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "input/stored_variable.hpp"

namespace manypaths {

// Whether its units count from a date.
bool holds_dates(const StoredVariable& variable);

// A variable's numbers or texts as the model's times. Time passes by the variable's own calendar,
// in which the date of time 0 is read too. `what` names the variable in messages.
std::vector<double> decode_times(const StoredVariable& variable, const std::string& what,
                                 const TimeScale& scale, Diagnostics& notes);

}  // namespace manypaths
