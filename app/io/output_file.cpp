#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <cstdio>
#include <random>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr const char* smaller_file = "use --no-paths, --outputs or fewer paths";

// The result goes where a symbolic link points, and leaves the link alone.
fs::path follow_link(const fs::path& name) {
  std::error_code error;
  const fs::path target = fs::is_symlink(name, error) ? fs::canonical(name, error) : name;
  return target.empty() ? name : target;
}

fs::path partial_name(const fs::path& name) { return name.string() + ".partial"; }

fs::path folder_of(const fs::path& name) {
  return name.has_parent_path() ? name.parent_path() : ".";
}

// These locks belong to the open file, and do not stand in the way of HDF5 readers' flock.
struct flock whole_file_lock() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

bool is_being_written(const fs::path& name) {
  const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock lock = whole_file_lock();
  return file && fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// Sets errno and returns false on failure. Network file systems lack renameat2's flag, but have
// hard links, which refuse an existing name just as atomically.
bool move(const fs::path& from, const fs::path& to, bool replace) {
  if (replace) {
    return std::rename(from.c_str(), to.c_str()) == 0;
  }
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return true;
  }
  if (errno != EINVAL && errno != ENOSYS) {
    return false;
  }
  if (link(from.c_str(), to.c_str()) == 0) {
    return unlink(from.c_str()) == 0;
  }
  return errno != EEXIST && std::rename(from.c_str(), to.c_str()) == 0;
}

// Makes a rename last. A folder that cannot be synced costs only that.
void sync_folder(const fs::path& name) {
  if (const Descriptor folder(open(folder_of(name).c_str(), O_RDONLY | O_CLOEXEC)); folder) {
    fsync(folder.get());
  }
}

}  // namespace

void write_through_temporary(const fs::path& name, bool replace, const fs::path& source,
                             const std::function<void(const fs::path&)>& write) {
  OutputFile::check_name(name, replace);
  if (std::error_code absent; fs::equivalent(name, source, absent)) {
    refuse("{} is the result itself; choose another name", quote(name.string()));
  }
  const TemporaryFolder work(folder_of(follow_link(name)));
  write(work.path() / name.filename());
  move_into_place(work.path() / name.filename(), follow_link(name));
}

void OutputFile::check_name(const fs::path& name, bool replace) {
  std::error_code ignored;
  const fs::path target = follow_link(name);
  const fs::file_status status = fs::symlink_status(target, ignored);
  if (!target.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    refuse("cannot write {}: it is {}", quote(name.string()),
           fs::is_directory(status) ? "a folder" : "not the name of a regular file");
  }
  if (fs::exists(status) && !replace) {
    refuse("{} exists; choose another name, or replace it with --force", quote(name.string()));
  }
  const fs::path partial = partial_name(target);
  if (is_being_written(partial)) {
    refuse("another run is writing {}; choose another name", quote(partial.string()));
  }
  if (fs::exists(fs::symlink_status(partial, ignored)) && !replace) {
    refuse("{} is left from an unfinished run; choose another name, or replace it with --force",
           quote(partial.string()));
  }
}

OutputFile::OutputFile(const fs::path& name, bool replace, double bytes)
    : name_(follow_link(name)), partial_(partial_name(name_)), replace_(replace) {
  check_name(name, replace);
  check_room(bytes);
  const fs::path temporary =
      folder_of(name_) / fmt::format(".manypaths-{:08x}.tmp", std::random_device()());
  file_ = Descriptor(open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_) {
    refuse("cannot write {}: {}", quote(name.string()), system_reason());
  }
  temporary_ = temporary;
  // Where the file system has no locks, the exclusive renames still keep two runs apart.
  struct flock lock = whole_file_lock();
  fcntl(file_.get(), F_OFD_SETLK, &lock);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void OutputFile::check_room(double bytes) const {
  std::error_code unknown;
  const fs::space_info space = fs::space(folder_of(name_), unknown);
  if (!unknown && space.capacity > 0 && bytes > static_cast<double>(space.available)) {
    refuse("{} needs {}, but its disk has {} free; {}", quote(name_.string()), byte_size(bytes),
           byte_size(static_cast<double>(space.available)), smaller_file);
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > static_cast<double>(limit.rlim_cur)) {
    refuse("{} needs {}, but the file size limit is {}; {}", quote(name_.string()),
           byte_size(bytes), byte_size(static_cast<double>(limit.rlim_cur)), smaller_file);
  }
}

void OutputFile::begin() {
  const auto bytes = static_cast<off_t>(fs::file_size(temporary_));
  // A file system that cannot reserve space is left to report a full disk when it comes to that.
  if (fallocate(file_.get(), 0, 0, bytes) != 0 && errno != EOPNOTSUPP) {
    refuse("cannot claim {} for {}: {}; {}", byte_size(static_cast<double>(bytes)),
           quote(name_.string()), system_reason(), smaller_file);
  }
  if (fsync(file_.get()) != 0) {
    refuse("cannot write {}: {}", quote(name_.string()), system_reason());
  }
  if (!move(temporary_, partial_, false)) {
    const int reason = errno;
    check_name(name_, replace_);
    if (reason != EEXIST || !move(temporary_, partial_, replace_)) {
      refuse("cannot write {}: {}", quote(partial_.string()), system_reason(reason));
    }
  }
  temporary_.clear();
  sync_folder(name_);
}

void OutputFile::fail_writing() const {
  fail("cannot write {}: {}", quote(partial_.string()), system_reason());
}

void OutputFile::write(std::uint64_t offset, const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = pwrite(file_.get(), static_cast<const char*>(data) + done, bytes - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) {
      fail_writing();
    }
    done += count < 0 ? 0 : count;
  }
  // Starts the disk on large pieces now, so that it works while the next batch computes.
  constexpr std::size_t large = 64 << 10;
  if (bytes >= large) {
    sync_file_range(file_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                    SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::sync() {
  if (fdatasync(file_.get()) != 0) {
    fail_writing();
  }
}

void OutputFile::publish() {
  sync();
  if (!move(partial_, name_, replace_)) {
    fail("the run is whole in {}, but cannot become {}: {}", quote(partial_.string()),
         quote(name_.string()), system_reason());
  }
  sync_folder(name_);
}

}  // namespace manypaths
