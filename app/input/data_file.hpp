// A filter's --data: a row for each observation.
#pragma once

#include <filesystem>

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "model/variation.hpp"

namespace manypaths {

// Both give the column `time`, which rises, and then the `wanted` ones, with NaN for an empty cell
// or NA. Any other column is skipped with a note.
Variation read_data_file(const std::filesystem::path& file, const std::vector<std::string>& wanted,
                         const TimeScale& scale, Diagnostics& notes);
Variation take_data(const Variation& given, const std::vector<std::string>& wanted,
                    Diagnostics& notes);

}  // namespace manypaths
