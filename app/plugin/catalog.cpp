#include "plugin/catalog.hpp"

#include <vector>

#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

namespace fs = std::filesystem;

fs::path installation_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::map<std::string, fs::path> installed_plugins() {
  std::map<std::string, fs::path> plugins;
  std::error_code missing_folder;
  for (const auto& entry :
       fs::directory_iterator(installation_folder() / shipped_plugin_folder, missing_folder)) {
    if (entry.path().extension() == ".so") {
      plugins.emplace(entry.path().stem().string(), entry.path());
    }
  }
  return plugins;
}

fs::path find_plugin(const std::string& model) {
  if (model.find('/') != std::string::npos || model.ends_with(".so")) {
    return model;
  }
  std::vector<std::string> names;
  for (const auto& [name, file] : installed_plugins()) {
    if (name == model) {
      return file;
    }
    names.push_back(name);
  }
  refuse("there is no model {}; {}", quote(model), suggest(model, names));
}

}  // namespace manypaths
