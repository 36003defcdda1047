// What takes a result's layout: the HDF5 writer, or a front that shows a result in memory as its
// file would be. Every axis of every dataset has a named dimension.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/hdf5_handle.hpp"

namespace manypaths {

using Dimensions = std::vector<std::string>;

class LayoutWriter {
 public:
  LayoutWriter() = default;
  LayoutWriter(const LayoutWriter&) = delete;
  LayoutWriter& operator=(const LayoutWriter&) = delete;
  virtual ~LayoutWriter() = default;

  // Attributes of the root, and then one of a dataset.
  virtual void attribute(const char* name, const std::string& value) = 0;
  virtual void attribute(const char* name, std::uint64_t value) = 0;
  virtual void attribute(const char* name, double value) = 0;
  virtual void attribute(const char* name, const std::string& value, const std::string& on) = 0;

  virtual void group(const std::string& name) = 0;

  // A dimension without coordinates, and one with.
  virtual void dimension(const std::string& name, std::uint64_t length) = 0;
  virtual void coordinate(const std::string& name, const std::vector<std::string>& labels) = 0;
  virtual void coordinate(const std::string& name, h5::Type type, std::uint64_t length,
                          const void* values) = 0;
  [[nodiscard]] virtual bool has_dimension(const std::string& name) const = 0;

  virtual void text_dataset(const std::string& name, const std::string& dimension,
                            const std::vector<std::string>& labels) = 0;

  // Null values are filled in as the run goes on.
  virtual void dataset(const std::string& name, h5::Type type, const Dimensions& dimensions,
                       const std::string& description, const void* values) = 0;
};

}  // namespace manypaths
