#include "core/files.hpp"

#include <fcntl.h>

#include <array>
#include <fstream>

#include "core/descriptor.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {

namespace fs = std::filesystem;

std::optional<std::string> try_read_file(const fs::path& file, std::size_t max_bytes) {
  const Descriptor source(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 65536> buffer;
  while (source) {
    const ssize_t count = read(source.get(), buffer.data(), buffer.size());
    if (count == 0) {
      return content;
    }
    if (count < 0 && errno != EINTR) {
      break;
    }
    content.append(buffer.data(), std::max<ssize_t>(count, 0));
    if (content.size() > max_bytes) {
      errno = EFBIG;
      break;
    }
  }
  return std::nullopt;
}

std::string read_file(const fs::path& file) {
  std::optional<std::string> content = try_read_file(file);
  if (!content) {
    fail("cannot read {}: {}", quote(file.string()), system_reason());
  }
  return std::move(*content);
}

void write_file(const fs::path& file, std::string_view content) {
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    fail("cannot write {}: {}", quote(file.string()), system_reason());
  }
}

void move_into_place(const fs::path& from, const fs::path& to) {
  const Descriptor file(open(from.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0 || std::rename(from.c_str(), to.c_str()) != 0) {
    fail("cannot write {}: {}", quote(to.string()), system_reason());
  }
}

Descriptor open_scratch_file() {
  const TemporaryFolder folder(std::filesystem::temp_directory_path());
  return Descriptor(open((folder.path() / "scratch").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent / (std::string(prefix) + "XXXXXX"));
  if (mkdtemp(name.data()) == nullptr) {
    refuse("cannot write in {}: {}", quote(parent.string()), system_reason());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace manypaths
