#include "store/output_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <fstream>
#include <random>

#include "core/digest.hpp"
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

fs::path folder_of(const fs::path& name) {
  return name.has_parent_path() ? name.parent_path() : ".";
}

// The lock belongs to the open file. It covers one byte far past the end, since on SMB a lock keeps
// readers from the bytes that it covers.
struct flock writers_lock(short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = off_t{1} << 62;
  lock.l_len = 1;
  return lock;
}

// Asks as a reader would, so that the shared locks of HDF5's readers do not count.
bool is_being_written(const fs::path& name) {
  const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct flock lock = writers_lock(F_RDLCK);
  return file && fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool has_name(const Descriptor& file, const fs::path& name) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.get(), &opened) == 0 && lstat(name.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool means_no_room(int error) { return error == ENOSPC || error == EDQUOT || error == EFBIG; }

enum class Lock : std::uint8_t { held, busy, unsupported };

// Busy also if the last holder has moved the file away meanwhile.
Lock try_lock(const Descriptor& file, const fs::path& name) {
  if (struct flock lock = writers_lock(F_WRLCK); fcntl(file.get(), F_OFD_SETLK, &lock) != 0) {
    return errno == EAGAIN || errno == EACCES ? Lock::busy : Lock::unsupported;
  }
  return has_name(file, name) ? Lock::held : Lock::busy;
}

Descriptor open_for_writing(const fs::path& name, int flags) {
  return Descriptor(open(name.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | flags, 0666));
}

[[noreturn]] void refuse_as_busy(const fs::path& partial) {
  refuse("another run is writing {}; wait for it, or choose another name", quote(partial.string()));
}

void check_target(const fs::path& name, bool replace) {
  std::error_code ignored;
  const fs::path target = follow_link(name);
  const fs::file_status status = fs::symlink_status(target, ignored);
  if (!target.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
    refuse("cannot write {}: it is {}", quote(name.string()),
           fs::is_directory(status) ? "a folder" : "not the name of a regular file");
  }
  if (is_being_written(target)) {
    refuse_as_busy(target);
  }
  if (fs::exists(status) && !replace) {
    refuse("{} exists; choose another name, or replace it with --force", quote(name.string()));
  }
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
  if (errno == EEXIST) {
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
  check_target(name, replace);
  move_into_place(work.path() / name.filename(), follow_link(name));
}

fs::path OutputFile::partial_name(const fs::path& name) {
  return follow_link(name).string() + ".partial";
}

fs::path OutputFile::spool_name(const fs::path& name) {
  return partial_name(name).string() + ".records";
}

void OutputFile::check_name(const fs::path& name, bool replace) {
  const fs::path partial = partial_name(name);
  if (is_being_written(partial)) {
    refuse_as_busy(partial);
  }
  check_target(name, replace);
  if (std::error_code ignored; fs::exists(fs::symlink_status(partial, ignored)) && !replace) {
    refuse(
        "{} is left from an unfinished run; finish it with 'manypaths resume', or start anew with "
        "--force",
        quote(partial.string()));
  }
}

OutputFile::OutputFile(const fs::path& name, bool replace)
    : name_(follow_link(name)), partial_(partial_name(name)), replace_(replace) {}

OutputFile::~OutputFile() {
  if (draft_) {
    unlink(temporary_.c_str());
  }
}

bool OutputFile::reopen() {
  held_ = open_for_writing(partial_, 0);
  if (std::error_code absent; !held_ && fs::exists(fs::symlink_status(partial_, absent))) {
    refuse("cannot write {}: it is not a regular file that you may change",
           quote(partial_.string()));
  }
  if (held_ && try_lock(held_, partial_) == Lock::busy) {
    refuse_as_busy(partial_);
  }
  return static_cast<bool>(held_);
}

// A result's settings and command line lie at its start.
std::string OutputFile::mark_of_target() const {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(name_, absent);
  std::string start(absent ? 0 : std::min<std::uintmax_t>(size, 1 << 20), '\0');
  std::ifstream(absent ? "" : name_, std::ios::binary).read(start.data(), std::ssize(start));
  return absent ? "" : sha256(std::to_string(size) + start).substr(0, 16);
}

void OutputFile::expect_to_replace(const std::string& mark) {
  replace_ |= !mark.empty() && mark == mark_of_target();
  check_target(name_, replace_);
}

// The draft's name follows from the result's, so the next run takes up what a kill has left. Where
// the file system has no locks it is a random one, and exclusive renames keep two new runs apart.
const fs::path& OutputFile::draft(double bytes) {
  const auto open_draft = [&](const std::string& mark) {
    temporary_ = folder_of(name_) / fmt::format(".manypaths-{:.16}.tmp", sha256(mark));
    Descriptor file = open_for_writing(temporary_, O_CREAT);
    if (!file) {
      refuse("cannot write {}: {}", quote(name_.string()), system_reason());
    }
    return file;
  };
  Descriptor file = open_draft(name_.filename());
  const Lock lock = try_lock(file, temporary_);
  if (lock == Lock::busy) {
    refuse_as_busy(partial_);
  }
  if (lock == Lock::unsupported) {
    unlink(temporary_.c_str());
    file = open_draft(name_.filename().string() + std::to_string(std::random_device()()));
  }
  draft_ = std::move(file);
  if (ftruncate(draft_.get(), 0) != 0) {
    fail_writing();
  }
  // What takes a private file's place stays private.
  if (struct stat old{}; stat(name_.c_str(), &old) == 0) {
    fchmod(draft_.get(), (old.st_mode & 0777) | S_IRUSR | S_IWUSR);
  }
  check_room(bytes);
  return temporary_;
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

// A file system that cannot reserve space is left to report a full disk when it comes to that.
void OutputFile::claim(std::uint64_t bytes) {
  if (fallocate(draft_.get(), 0, 0, static_cast<off_t>(bytes)) != 0 && means_no_room(errno)) {
    refuse("cannot claim {} for {}: {}; {}", byte_size(static_cast<double>(bytes)),
           quote(name_.string()), system_reason(), smaller_file);
  }
}

void OutputFile::begin() {
  if (fsync(draft_.get()) != 0) {
    refuse("cannot write {}: {}", quote(name_.string()), system_reason());
  }
  const bool replaces_partial = replace_ || held_;
  const bool is_new_run = !held_;
  if (!held_) {
    check_name(name_, replace_);
    held_ = open_for_writing(partial_, 0);
    if (held_ && try_lock(held_, partial_) == Lock::busy) {
      refuse_as_busy(partial_);
    }
  }
  if (!has_name(draft_, temporary_)) {
    refuse("cannot write {}: its temporary file was removed", quote(partial_.string()));
  }
  if (!move(temporary_, partial_, replaces_partial)) {
    refuse("cannot write {}: {}", quote(partial_.string()), system_reason());
  }
  // The spool of the partial file that was replaced is of no more use.
  if (is_new_run && held_ && !spool_) {
    unlink(spool_name(name_).c_str());
  }
  held_ = std::exchange(draft_, Descriptor());
  sync_folder(name_);
}

void OutputFile::discard() {
  if (holds_partial()) {
    unlink(partial_.c_str());
  }
  remove_spool();
}

bool OutputFile::holds_partial() const { return has_name(held_, partial_); }

// A new spool is a new file. Emptying the old one could harm a run that still uses it after its
// partial file was removed.
Descriptor OutputFile::open_spool(bool is_new) {
  const fs::path name = spool_name(name_);
  if (is_new) {
    unlink(name.c_str());
  }
  spool_ = open_for_writing(name, O_CREAT);
  if (struct stat status{}; spool_ && fstat(descriptor(), &status) == 0) {
    fchmod(spool_.get(), status.st_mode & 0777);
  }
  return Descriptor(spool_ ? fcntl(spool_.get(), F_DUPFD_CLOEXEC, 0) : -1);
}

void OutputFile::remove_spool() {
  if (has_name(std::exchange(spool_, Descriptor()), spool_name(name_))) {
    unlink(spool_name(name_).c_str());
  }
}

void OutputFile::fail_reading() const {
  fail("cannot read {}: {}", quote(partial_.string()), system_reason());
}

void OutputFile::fail_writing() const {
  fail("cannot write {}: {}", quote(partial_.string()), system_reason());
}

std::string OutputFile::read(std::uint64_t offset, std::uint64_t bytes) const {
  const auto size = static_cast<std::uint64_t>(lseek(descriptor(), 0, SEEK_END));
  std::string data(std::min(bytes, size - std::min(size, offset)), '\0');
  if (!current().read_at(offset, data.data(), data.size())) {
    fail_reading();
  }
  return data;
}

void OutputFile::copy_to_draft(Range bytes, std::uint64_t offset) const {
  std::string data(bytes.count, '\0');
  if (!held_.read_at(bytes.first, data.data(), data.size())) {
    fail_reading();
  }
  write(offset, data);
}

void OutputFile::write(std::uint64_t offset, std::string_view bytes) const {
  if (!current().write_at(offset, bytes.data(), bytes.size())) {
    if (means_no_room(errno)) {
      throw NoRoom(fmt::format("cannot write {}: {}", quote(partial_.string()), system_reason()));
    }
    fail_writing();
  }
  // Starts the disk on large pieces now, so that it works while the next batch computes.
  constexpr std::size_t large = 64 << 10;
  if (bytes.size() >= large) {
    sync_file_range(descriptor(), static_cast<off_t>(offset), static_cast<off_t>(bytes.size()),
                    SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::sync() const {
  if (fdatasync(descriptor()) != 0) {
    fail_writing();
  }
}

// The partial file, or its folder, was deleted, moved or replaced, and is still open. Another run
// may have been started in its place, so the copy takes the result's name only if nothing has a
// claim to it.
void OutputFile::publish_copy() const {
  fs::create_directories(folder_of(name_));
  const TemporaryFolder work(folder_of(name_));
  const fs::path copy = work.path() / "copy";
  fs::copy_file(fmt::format("/proc/self/fd/{}", held_.get()), copy);
  if (const Descriptor file = open_for_writing(copy, 0); !file || fsync(file.get()) != 0) {
    fail_writing();
  }
  if (std::error_code absent; !fs::exists(partial_, absent) && move(copy, name_, false)) {
    return;
  }
  const fs::path spare = fmt::format("{}.{}.h5", name_.string(), getpid());
  if (!move(copy, spare, false)) {
    fail_writing();
  }
  fail(
      "{} was removed during this run, and another file has its place; this run's result is whole "
      "in {}",
      quote(partial_.string()), quote(spare.string()));
}

void OutputFile::publish(std::uint64_t bytes) {
  sync();
  if (ftruncate(held_.get(), static_cast<off_t>(bytes)) != 0) {
    fail_writing();
  }
  if (!holds_partial()) {
    publish_copy();
  } else if (!move(partial_, name_, replace_)) {
    fail("the run is whole in {}, but cannot become {}: {}", quote(partial_.string()),
         quote(name_.string()), system_reason());
  }
  sync_folder(name_);
}

}  // namespace manypaths
