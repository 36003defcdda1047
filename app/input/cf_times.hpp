// Time coordinates as the CF conventions write them: dates as "hours since 2020-01-01", and
// durations as "hours".
#pragma once

#include <span>
#include <string>

#include "core/diagnostic.hpp"
#include "core/times.hpp"

namespace manypaths {

// A time coordinate's attributes. The calendar may be empty.
struct CfTimeUnits {
  std::string units;
  std::string calendar;
};

// Converts the nodes of a table's time axis to the model's time. It warns if it must leave them as
// they stand, since xarray chooses the unit by itself, and the raw numbers mean little.
void convert_cf_times(std::span<double> nodes, const CfTimeUnits& given, const std::string& table,
                      const TimeScale& scale, Diagnostics& notes);

}  // namespace manypaths
