#pragma once

#include <filesystem>

#include "plugin/variation.hpp"

namespace manypaths {

// Columns whose headers are among `known`, in any letter case and after an optional `prefix`. A
// column named label, name or scenario gives the labels, and one of indices or remarks is passed
// over.
Variation read_named_columns(const std::filesystem::path& file,
                             const std::vector<std::string>& known, const std::string& prefix = "");

}  // namespace manypaths
