// Lays out an HDF5 file that the netCDF readers open too: every axis of every dataset has a named
// dimension. Datasets are contiguous and allocated at once, so that after close() their bytes can
// be written at fixed offsets, with no HDF5 call that a kill could leave half done.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5_handle.hpp"

namespace manypaths::h5 {

using Dimensions = std::vector<std::string>;

class Writer {
 public:
  explicit Writer(const std::filesystem::path& file);

  // An attribute of the root, or of the dataset or group `on`.
  void attribute(const char* name, const std::string& value, const std::string& on = "/");
  void attribute(const char* name, std::uint64_t value);
  void attribute(const char* name, double value);

  void group(const std::string& name);

  // A dimension without coordinates, and one with.
  void dimension(const std::string& name, std::uint64_t length);
  void coordinate(const std::string& name, const std::vector<std::string>& labels);
  void coordinate(const std::string& name, Type type, std::uint64_t length, const void* values);

  [[nodiscard]] bool has_dimension(const std::string& name) const {
    return dimensions_.contains(name);
  }

  void text_dataset(const std::string& name, const std::string& dimension,
                    const std::vector<std::string>& labels);

  // Returns the offset of the dataset's bytes in the file. Null values leave them unwritten.
  std::uint64_t dataset(const std::string& name, Type type, const Dimensions& dimensions,
                        const std::string& description, const void* values = nullptr);

  void close();

 private:
  struct Dimension {
    Handle scale;
    hsize_t length;
  };

  Handle create(const std::string& name, hid_t type, std::span<const hsize_t> lengths,
                const void* values, bool allocate = true);
  Handle create_text(const std::string& name, const std::vector<std::string>& labels);
  void add_dimension(const std::string& name, Handle scale, hsize_t length,
                     const std::string& label);
  void write_attribute(const std::string& on, const char* name, hid_t type, const void* value);

  Handle file_;
  std::map<std::string, Dimension> dimensions_;
};

}  // namespace manypaths::h5
