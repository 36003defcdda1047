// A result file's way to its name: a private temporary name while it is laid out, FILE.partial
// while it is filled, and FILE only once it is whole and on the disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "core/descriptor.hpp"

namespace manypaths {

// For a file made from the result `source` in one go: `write` fills a temporary file of the same
// name, which then takes its place.
void write_through_temporary(const std::filesystem::path& name, bool replace,
                             const std::filesystem::path& source,
                             const std::function<void(const std::filesystem::path&)>& write);

class OutputFile {
 public:
  // Refuses a name that is taken, unless `replace` is set, or that cannot be a file. Touches
  // nothing.
  static void check_name(const std::filesystem::path& name, bool replace);

  // Creates the temporary file, if about `bytes` will fit. The destructor removes it.
  OutputFile(const std::filesystem::path& name, bool replace, double bytes);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& temporary_name() const { return temporary_; }

  // Claims the disk space of the laid-out file, and makes it FILE.partial, which then stays.
  void begin();

  void write(std::uint64_t offset, const void* data, std::size_t bytes);
  void sync();
  void publish();

 private:
  void check_room(double bytes) const;
  [[noreturn]] void fail_writing() const;

  std::filesystem::path name_;
  std::filesystem::path partial_;
  std::filesystem::path temporary_;
  bool replace_;
  Descriptor file_;
};

}  // namespace manypaths
