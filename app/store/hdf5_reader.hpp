// Reads an HDF5 file that may be damaged or foreign. Every failure is an InputError that names the
// file. No filter plugin is loaded and no link out of the file is followed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "store/hdf5_handle.hpp"

namespace manypaths::h5 {

using Shape = std::vector<hsize_t>;

bool is_hdf5(const std::filesystem::path& file);

class Reader {
 public:
  explicit Reader(const std::filesystem::path& file);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] hid_t file() const { return file_; }
  [[noreturn]] void damaged(const std::string& what) const;

  [[nodiscard]] bool has(const std::string& object) const;
  [[nodiscard]] std::vector<std::string> members(const std::string& group) const;
  [[nodiscard]] Shape shape(const std::string& dataset) const;

  // All of a dataset, as double or std::uint64_t.
  template <class Number>
  [[nodiscard]] std::vector<Number> numbers(const std::string& dataset) const;
  [[nodiscard]] std::vector<std::string> labels(const std::string& dataset) const;

  // All of a dataset that must have this shape, into `values`.
  void read_all(const std::string& dataset, Type type, const Shape& expected, void* values) const;

  // Along the last axis, under the indices `leading`: these rising positions, or a range of them.
  [[nodiscard]] std::vector<double> pick(const std::string& dataset, const Shape& leading,
                                         std::span<const std::uint64_t> positions) const;
  [[nodiscard]] std::vector<double> range(const std::string& dataset, const Shape& leading,
                                          std::uint64_t first, std::uint64_t count) const;

  // Reads such a range as the bytes of this type.
  [[nodiscard]] std::string bytes(const std::string& dataset, Type type, const Shape& leading,
                                  std::uint64_t first, std::uint64_t count) const;

  // Where a dataset of just this type and size lies in the file, in one piece; and where HDF5's
  // part of the file ends.
  [[nodiscard]] std::uint64_t offset(const std::string& dataset, Type type,
                                     std::uint64_t size) const;
  [[nodiscard]] std::uint64_t end() const;

  [[nodiscard]] bool has_attribute(const std::string& attribute, const std::string& on = "/") const;
  [[nodiscard]] std::string text(const std::string& attribute, const std::string& on = "/") const;
  // A text attribute's lines; none if it is empty or absent.
  [[nodiscard]] std::vector<std::string> lines(const std::string& attribute,
                                               const std::string& on = "/") const;
  [[nodiscard]] std::uint64_t count(const std::string& attribute) const;
  [[nodiscard]] double real(const std::string& attribute) const;

 private:
  [[nodiscard]] Handle own(hid_t id, herr_t (*closer)(hid_t), const std::string& what) const;
  [[nodiscard]] Handle open_dataset(const std::string& dataset) const;
  [[nodiscard]] std::size_t checked_size(const std::string& dataset) const;
  void read(const std::string& dataset, hid_t type, void* values) const;
  void read_range(const std::string& dataset, hid_t type, const Shape& leading, std::uint64_t first,
                  std::uint64_t count, void* values) const;
  void read_attribute(const std::string& attribute, const std::string& on, hid_t type,
                      void* value) const;

  std::string name_;
  Handle file_;
  Handle access_;
};

}  // namespace manypaths::h5
