#include "model/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>

#include "core/descriptor.hpp"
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

// A build's file in the cache, and the hashes of its inputs.
struct Entry {
  std::string name;
  std::set<std::string> inputs;
};

// Returns nothing if an input cannot be read.
std::optional<Entry> entry_of(const Compiler& compiler, const std::string& fingerprint,
                              const std::string& input_list) {
  Entry entry;
  std::string hashes = fingerprint;
  for (const std::string_view input : split(input_list, '\0')) {
    const std::optional<std::string> content = try_read_file(input);
    if (!content) {
      return std::nullopt;
    }
    hashes += *entry.inputs.insert(sha256(*content)).first;
  }
  entry.name = sha256(hashes) + compiler.extension();
  return entry;
}

// It is held until the descriptor closes. Where a file system has no locks, all go ahead at once.
Descriptor wait_for_lock(const fs::path& file) {
  Descriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  while (lock && flock(lock.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
  return lock;
}

void mark_used(const fs::path& file) {
  std::error_code ignored;
  fs::last_write_time(file, FileClock::now(), ignored);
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
    static const std::set<fs::path> kinds{".so",   ".fatbin",  ".gch",     ".inputs",
                                          ".lock", ".sources", ".account", ".memo"};
    const bool is_entry = stem.size() == 64 &&
                          stem.find_first_not_of("0123456789abcdef") == std::string::npos &&
                          kinds.contains(entry.path().extension());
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

fs::path store_sources(std::span<const Header> files) {
  std::string hashes;
  for (const Header& file : files) {
    hashes += sha256(file.name) + sha256(file.text);
  }
  const fs::path folder = fs::absolute(cache_folder()) / (sha256(hashes) + ".sources");
  const TemporaryFolder work(folder.parent_path());
  const fs::path source =
      unpack(files, work.path() / "all").lexically_relative(work.path() / "all");
  std::error_code is_already_there;
  fs::rename(work.path() / "all", folder, is_already_there);
  mark_used(folder);
  return folder / source;
}

void remember(const std::string& name, std::string_view text) {
  const TemporaryFolder work(cache_folder());
  write_file(work.path() / "memo", text);
  move_into_place(work.path() / "memo", cache_folder() / (sha256(name) + ".memo"));
}

std::string recall(const std::string& name) {
  return try_read_file(cache_folder() / (sha256(name) + ".memo"), 256).value_or("");
}

double add_to_account(const std::string& name, double amount) {
  const Descriptor file = wait_for_lock(cache_folder() / (sha256(name) + ".account"));
  double total = 0;
  total = amount + (pread(file.get(), &total, sizeof total, 0) == sizeof total ? total : 0);
  return pwrite(file.get(), &total, sizeof total, 0) == sizeof total ? total : amount;
}

bool find_in_cache(const Compiler& compiler, const CacheReader& read) {
  const fs::path folder = cache_folder();
  const std::string fingerprint = compiler.fingerprint();
  const fs::path list_file = folder / (sha256(fingerprint) + ".inputs");
  const std::optional<std::string> inputs = try_read_file(list_file);
  const std::optional<Entry> entry =
      inputs ? entry_of(compiler, fingerprint, *inputs) : std::nullopt;
  if (!entry) {
    return false;
  }
  try {
    read(folder / entry->name, entry->inputs);
  } catch (const InputError&) {
    return false;  // absent or damaged: build it again
  }
  mark_used(list_file);
  mark_used(folder / entry->name);
  return true;
}

void load_through_cache(const Compiler& compiler, const CompileEvents& events,
                        const CacheReader& read) {
  if (find_in_cache(compiler, read)) {
    return;
  }
  const fs::path folder = cache_folder();
  const std::string fingerprint = compiler.fingerprint();
  const fs::path lock_file = folder / (sha256(fingerprint) + ".lock");
  const Descriptor lock = wait_for_lock(lock_file);
  mark_used(lock_file);
  if (find_in_cache(compiler, read)) {
    return;
  }

  events.starting();
  prune(folder);
  const TemporaryFolder work(folder);
  const auto started = change_time(work.path());
  const Built built = compiler.build(work.path());
  events.finished(built.messages);

  const std::set<std::string> inputs(built.inputs.begin(), built.inputs.end());
  const std::string input_list = join({inputs.begin(), inputs.end()}, std::string(1, '\0'));
  const std::optional<Entry> entry = entry_of(compiler, fingerprint, input_list);
  // An input that changed meanwhile may not be what was compiled: use the file, but do not keep it.
  if (!entry ||
      std::ranges::any_of(inputs, [&](const std::string& f) { return change_time(f) > started; })) {
    read(built.file, entry.value_or(Entry{}).inputs);
    return;
  }
  write_file(work.path() / "inputs", input_list);
  move_into_place(built.file, folder / entry->name);
  move_into_place(work.path() / "inputs", folder / (sha256(fingerprint) + ".inputs"));
  read(folder / entry->name, entry->inputs);
}

}  // namespace manypaths
