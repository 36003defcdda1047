#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"

namespace manypaths {

// On failure, try_read_file returns nothing and sets errno, while read_file throws.
std::optional<std::string> try_read_file(const std::filesystem::path& file,
                                         std::size_t max_bytes = std::string::npos);
std::string read_file(const std::filesystem::path& file);

void write_file(const std::filesystem::path& file, std::string_view content);

// Puts a file on the disk, then under its new name in one step. Both names are on one file system.
void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to);

// Opens a file without a name, in the folder for temporary files. On failure, errno is set.
Descriptor open_scratch_file();

// A fresh private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  static constexpr std::string_view prefix = ".manypaths-";

  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace manypaths
