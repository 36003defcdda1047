#pragma once

#include <filesystem>

namespace manypaths {

// Refuses a file that is not a whole manypaths plugin for this machine, without running any of it.
// dlopen would crash on a truncated library, and would run a foreign one's constructors.
void check_plugin_file(const std::filesystem::path& file);

}  // namespace manypaths
