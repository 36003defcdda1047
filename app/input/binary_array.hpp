// Arrays in the binary files that NumPy, h5py and xarray write.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "input/labelled_table.hpp"

namespace manypaths {

// Anything that is not a regular file is text, and is left unread. Formats of gridded data that
// cannot be read are refused here, by their names.
enum class FileKind : std::uint8_t { text, npy, classic_netcdf, hdf5 };
FileKind kind_of(const std::filesystem::path& file);

// `names` are what the user said stands for the table in the file: nothing, the variable alone, or
// each axis's coordinate and then the variable. Those of a .npy are the files of its nodes.
InputTable read_binary_table(const std::filesystem::path& file,
                             const std::vector<std::string>& names, const TableRequest& request,
                             const TimeScale& scale, Diagnostics& notes);

// Both take FILE:VARIABLE, or FILE if that has only one. A single column comes as a single row.
std::vector<std::vector<double>> read_binary_rows(const std::string& source, Diagnostics& notes);
std::vector<double> read_binary_times(const std::string& source, const TimeScale& scale,
                                      Diagnostics& notes);

}  // namespace manypaths
