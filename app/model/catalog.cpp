#include "model/catalog.hpp"

#include <dlfcn.h>
#include <link.h>

#include <set>
#include <vector>

#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace manypaths {

namespace fs = std::filesystem;

fs::path installation_folder() {
  // The loader has no name for the program itself.
  static const fs::path folder = [] {
    Dl_info info{};
    link_map* own = nullptr;
    dladdr1(reinterpret_cast<void*>(installation_folder), &info, reinterpret_cast<void**>(&own),
            RTLD_DL_LINKMAP);
    const bool is_library = own != nullptr && own->l_name[0] != '\0';
    return (is_library ? fs::canonical(own->l_name) : fs::read_symlink("/proc/self/exe"))
        .parent_path()
        .parent_path();
  }();
  return folder;
}

std::multimap<std::string, fs::path> installed_plugins() {
  std::vector<fs::path> folders{installation_folder() / shipped_plugin_folder};
  const std::string search_path = environment("MANYPATHS_PLUGIN_PATH");
  for (const std::string_view folder : split(search_path, ':')) {
    if (!folder.empty()) {  // unlike in PATH, an empty entry is not the working folder
      folders.emplace_back(folder);
    }
  }
  std::multimap<std::string, fs::path> plugins;
  std::set<std::pair<std::string, fs::path>> seen;
  for (const fs::path& folder : folders) {
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
      const std::string name = entry.path().stem();
      if (entry.path().extension() == ".so" &&
          seen.emplace(name, fs::weakly_canonical(entry.path(), unreadable)).second) {
        plugins.emplace(name, entry.path());
      }
    }
  }
  return plugins;
}

std::optional<fs::path> find_shipped_plugin(const std::string& name) {
  std::error_code unreadable;
  for (const auto& entry :
       fs::directory_iterator(installation_folder() / shipped_plugin_folder, unreadable)) {
    if (entry.path().filename() == name + ".so") {
      return entry.path();
    }
  }
  return std::nullopt;
}

fs::path shipped_source(std::string_view name) {
  return installation_folder() / fmt::format("share/manypaths/models/{}.cpp", name);
}

fs::path find_plugin(const std::string& model) {
  if (model.find('/') != std::string::npos || model.ends_with(".so")) {
    return model;
  }
  const auto plugins = installed_plugins();
  const auto [first, end] = plugins.equal_range(model);
  if (first == end) {
    if (fs::exists(model + ".cpp")) {
      refuse("there is no installed model {}; did you mean {}?", quote(model),
             quote(model + ".cpp"));
    }
    std::vector<std::string> names;
    for (const auto& [name, file] : plugins) {
      names.push_back(name);
    }
    refuse("there is no model {}; {}", quote(model), suggest(model, names));
  }
  if (std::next(first) != end) {
    refuse("two plugins have the name {}: {} and {}; rename one, or give its path", quote(model),
           quote(first->second.string()), quote(std::next(first)->second.string()));
  }
  return first->second;
}

}  // namespace manypaths
