#include "model/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>

#include "core/digest.hpp"
#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;
using FileClock = fs::file_time_type::clock;

fs::path cache_folder() {
  fs::path base = environment("XDG_CACHE_HOME");
  if (!base.is_absolute() && !environment("HOME").empty()) {
    base = fs::path(environment("HOME")) / ".cache";
  }
  fs::path folder = environment("MANYPATHS_CACHE");
  if (folder.empty()) {
    folder = base.empty() ? fs::temp_directory_path() / fmt::format("manypaths-{}", geteuid())
                          : base / "manypaths";
  }
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  struct stat status{};
  if ((mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0) {
    refuse("cannot make the cache folder {}: {}; set MANYPATHS_CACHE to another",
           quote(folder.string()), system_reason());
  }
  // Whoever can write here chooses the code that this user runs.
  if (status.st_uid != geteuid() || (status.st_mode & S_IWOTH) != 0) {
    refuse("others can write to the cache folder {}; set MANYPATHS_CACHE to one of your own",
           quote(folder.string()));
  }
  return folder;
}

// Nothing if an input cannot be read.
std::optional<std::string> plugin_name(const std::string& fingerprint,
                                       const std::string& input_list) {
  std::string hashes = fingerprint;
  for (const std::string_view input : split(input_list, '\0')) {
    const std::optional<std::string> content = try_read_file(input);
    if (!content) {
      return std::nullopt;
    }
    hashes += sha256(*content);
  }
  return sha256(hashes) + ".so";
}

void mark_used(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, FileClock::now(), ignored);
}

std::optional<Plugin> look_up(const fs::path& list_file, const std::string& fingerprint) {
  const std::optional<std::string> inputs = try_read_file(list_file);
  const std::optional<std::string> name = inputs ? plugin_name(fingerprint, *inputs) : std::nullopt;
  if (!name) {
    return std::nullopt;
  }
  try {
    Plugin plugin(list_file.parent_path() / *name);
    mark_used(list_file);
    mark_used(plugin.file());
    return plugin;
  } catch (const InputError&) {
    return std::nullopt;  // absent or damaged: build it again
  }
}

// The time of the last change, which unlike that of modification cannot be set.
std::chrono::nanoseconds change_time(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return std::chrono::seconds(status.st_ctim.tv_sec) +
         std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

// Removes the cache's own entries once unused for a month, with the folders of killed builds.
void prune(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string stem = entry.path().stem();
    const bool is_entry =
        stem.size() == 64 && stem.find_first_not_of("0123456789abcdef") == std::string::npos &&
        (entry.path().extension() == ".so" || entry.path().extension() == ".inputs");
    const fs::file_time_type used = entry.last_write_time(ignored);
    if (!ignored && (is_entry || stem.starts_with(TemporaryFolder::prefix)) &&
        used < FileClock::now() - std::chrono::days(30)) {
      fs::remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace

fs::path store_source(std::string_view text) {
  fs::path file = fs::absolute(cache_folder()) / (sha256(text) + ".cpp");
  if (try_read_file(file) != text) {
    const TemporaryFolder work(file.parent_path());
    write_file(work.path() / "source", text);
    move_into_place(work.path() / "source", file);
  }
  return file;
}

std::optional<Plugin> find_in_cache(const Compiler& compiler) {
  const std::string fingerprint = compiler.fingerprint();
  return look_up(cache_folder() / (sha256(fingerprint) + ".inputs"), fingerprint);
}

Plugin load_through_cache(const Compiler& compiler, const CompileEvents& events) {
  const fs::path folder = cache_folder();
  const std::string fingerprint = compiler.fingerprint();
  const fs::path list_file = folder / (sha256(fingerprint) + ".inputs");
  if (std::optional<Plugin> plugin = look_up(list_file, fingerprint)) {
    return *plugin;
  }

  events.starting();
  prune(folder);
  const TemporaryFolder work(folder);
  const auto started = change_time(work.path());
  const Built built = compiler.build(work.path());
  events.finished(built.messages);

  const std::set<std::string> inputs(built.inputs.begin(), built.inputs.end());
  const std::string input_list = join({inputs.begin(), inputs.end()}, std::string(1, '\0'));
  const std::optional<std::string> name = plugin_name(fingerprint, input_list);
  // An input that changed meanwhile may not be what was compiled: use the plugin, but do not keep
  // it.
  if (!name ||
      std::ranges::any_of(inputs, [&](const std::string& f) { return change_time(f) > started; })) {
    return Plugin(built.library);
  }
  write_file(work.path() / "inputs", input_list);
  move_into_place(built.library, folder / *name);
  move_into_place(work.path() / "inputs", list_file);
  return Plugin(folder / *name);
}

}  // namespace manypaths
