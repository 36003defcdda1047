// Arrays in the binary files that NumPy, h5py and xarray write.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "design/table.hpp"

namespace manypaths {

// NetCDF stands for HDF5 too. Anything that is not a regular file is text, and is left unread.
enum class FileKind : std::uint8_t { text, npy, netcdf };
FileKind kind_of(const std::filesystem::path& file);

// The values go row by row through the shape. Those that the file marks as missing are NaN.
struct BinaryArray {
  std::vector<std::size_t> shape;
  TableValues values;
  bool is_transposed = false;  // so that the array's own axes are these in reverse

  // The array in its own order of axes, whose nodes count from 0.
  [[nodiscard]] InputTable as_table() const;
};

BinaryArray read_npy(const std::filesystem::path& file);

// Without a name, it reads the file's only variable.
BinaryArray read_netcdf_array(const std::filesystem::path& file, const std::string& name);

// `roles` name the table's axes and then itself. `names` are what the user said stands for them in
// the file: nothing, the variable alone, or all. The nodes of a .npy are in files of those names.
InputTable read_npy_table(const std::filesystem::path& file, const std::vector<std::string>& names,
                          const std::vector<std::string>& roles, Diagnostics& notes);
InputTable read_netcdf_table(const std::filesystem::path& file,
                             const std::vector<std::string>& names,
                             const std::vector<std::string>& roles, const TimeScale& scale,
                             Diagnostics& notes);

// Refuses nodes that are not finite, or that neither rise nor fall throughout.
void check_nodes(const std::vector<double>& nodes, const std::string& what);

}  // namespace manypaths
