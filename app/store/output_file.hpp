// A result file's way to its name: a private temporary name while it is laid out, FILE.partial
// while it is filled, and FILE only once it is whole and on the disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "core/descriptor.hpp"
#include "core/range.hpp"

namespace manypaths {

// For a file made from the result `source` in one go: `write` fills a temporary file of the same
// name, which then takes its place.
void write_through_temporary(const std::filesystem::path& name, bool replace,
                             const std::filesystem::path& source,
                             const std::function<void(const std::filesystem::path&)>& write);

// A write has met a full disk, a quota or the file size limit.
struct NoRoom : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A lock on FILE.partial keeps every other process from it for as long as this lives.
class OutputFile {
 public:
  // Refuses a name that is taken, unless `replace` is set, or that cannot be a file. Touches
  // nothing.
  static void check_name(const std::filesystem::path& name, bool replace);

  // Beside the file that the name stands for, through any symbolic link.
  static std::filesystem::path partial_name(const std::filesystem::path& name);

  // Where an unfinished run keeps the rows of its records.
  static std::filesystem::path spool_name(const std::filesystem::path& name);

  OutputFile(const std::filesystem::path& name, bool replace);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& name() const { return name_; }

  // Takes up the partial file of an earlier run. False if there is none.
  bool reopen();

  // Tells the file that now has the name from others; empty if there is none.
  [[nodiscard]] std::string mark_of_target() const;

  // Refuses to go on if FILE exists, unless it has this mark or `replace` was set.
  void expect_to_replace(const std::string& mark);

  // Each draft, once it is laid out, is given to this function, which may add to it.
  using DraftEditor = std::function<void(const std::filesystem::path&)>;
  void edit_drafts_with(DraftEditor editor) { editor_ = std::move(editor); }
  void edit_draft() const { editor_(temporary_); }

  // Creates a temporary file, if about `bytes` will fit, and returns its name. Reads and writes go
  // to it from now on. The destructor removes it.
  const std::filesystem::path& draft(double bytes);

  // Claims the disk space of the draft, with room to grow to `bytes`.
  void claim(std::uint64_t bytes);

  // Makes the draft FILE.partial, which then stays.
  void begin();
  [[nodiscard]] bool is_draft() const { return static_cast<bool>(draft_); }

  // Removes FILE.partial and its spool.
  void discard();

  // Whether the file that this has begun or reopened still has the name FILE.partial.
  [[nodiscard]] bool holds_partial() const;

  // The spool gets the permissions of the draft or the partial file. On failure, errno is set.
  Descriptor open_spool(bool is_new);
  void remove_spool();

  // Copies bytes of the partial file to this offset in the draft.
  void copy_to_draft(Range bytes, std::uint64_t offset) const;

  // A read past the end gives what there is.
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t bytes) const;
  void write(std::uint64_t offset, std::string_view bytes) const;
  void sync() const;

  // Cuts the partial file to this size, and gives it its name. No other file ever gets that name in
  // its stead.
  void publish(std::uint64_t bytes);

 private:
  [[nodiscard]] const Descriptor& current() const { return draft_ ? draft_ : held_; }
  [[nodiscard]] int descriptor() const { return current().get(); }
  void check_room(double bytes) const;
  void publish_copy() const;
  [[noreturn]] void fail_reading() const;
  [[noreturn]] void fail_writing() const;

  std::filesystem::path name_;
  std::filesystem::path partial_;
  std::filesystem::path temporary_;
  bool replace_;
  DraftEditor editor_ = [](const std::filesystem::path& /*draft*/) {};
  Descriptor held_;  // FILE.partial
  Descriptor draft_;
  Descriptor spool_;
};

}  // namespace manypaths
