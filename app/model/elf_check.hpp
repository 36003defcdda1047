#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace manypaths {

struct Symbols {
  std::set<std::string> exported;
  std::set<std::string> imported;
};

// Refuses a file that is not a whole manypaths plugin for this machine, without running any of it.
// dlopen would crash on a truncated library, and would run a foreign one's constructors.
Symbols check_plugin_file(const std::filesystem::path& file);

}  // namespace manypaths
