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

#include "store/layout_writer.hpp"

namespace manypaths::h5 {

class Writer final : public LayoutWriter {
 public:
  explicit Writer(const std::filesystem::path& file);

  void attribute(const char* name, const std::string& value) override {
    attribute(name, value, "/");
  }
  void attribute(const char* name, std::uint64_t value) override;
  void attribute(const char* name, double value) override;
  void attribute(const char* name, const std::string& value, const std::string& on) override;
  void group(const std::string& name) override;
  void dimension(const std::string& name, std::uint64_t length) override;
  void coordinate(const std::string& name, const std::vector<std::string>& labels) override;
  void coordinate(const std::string& name, Type type, std::uint64_t length,
                  const void* values) override;
  [[nodiscard]] bool has_dimension(const std::string& name) const override {
    return dimensions_.contains(name);
  }
  void text_dataset(const std::string& name, const std::string& dimension,
                    const std::vector<std::string>& labels) override;
  void dataset(const std::string& name, Type type, const Dimensions& dimensions,
               const std::string& description, const void* values) override;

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

  Lock lock_;
  Handle file_;
  std::map<std::string, Dimension> dimensions_;
};

}  // namespace manypaths::h5
