// Finding plugins by name. The working folder is never searched.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace manypaths {

// The folder above that of the program or library which holds this code.
std::filesystem::path installation_folder();

// Every NAME.so among the shipped models and in the folders of MANYPATHS_PLUGIN_PATH, by name.
std::multimap<std::string, std::filesystem::path> installed_plugins();

// Among the shipped models alone. The name is never taken for a path.
std::optional<std::filesystem::path> find_shipped_plugin(const std::string& name);

// Where the source of the shipped model of this name would lie.
std::filesystem::path shipped_source(std::string_view name);

// A model as the user names it: an installed name, or a path to a plugin.
std::filesystem::path find_plugin(const std::string& model);

}  // namespace manypaths
