// HDF5 gives zeros, and no error, for values that were never written or whose source is gone.
#pragma once

#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "store/hdf5_handle.hpp"

namespace manypaths {

// Opens a dataset for reading, once all its values are known to be there. Throws a runtime_error
// with the cause otherwise. The notes record the files that hold the values. The caller holds an
// h5::Lock.
h5::Handle open_whole_dataset(hid_t file, const std::string& path, Diagnostics& notes);

// An extent, by dimension.
std::vector<hsize_t> extent_of(hid_t space);

// Calls one of HDF5's functions that take a buffer and its size, and return a name's length.
std::string hdf5_name(const auto& get) {
  std::string name(h5::check(get(nullptr, 0), "read a name"), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

}  // namespace manypaths
