#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/times.hpp"

namespace manypaths {

inline constexpr std::size_t most_times = 1'000'000;

// Times with commas between, or @FILE for one column or one row of them. They must rise. `option`
// starts each error.
std::vector<double> read_time_list(const std::string& text, const std::string& option,
                                   const TimeScale& scale, Diagnostics& notes);

}  // namespace manypaths
