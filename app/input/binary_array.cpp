#include "input/binary_array.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/cf_times.hpp"
#include "input/cf_values.hpp"
#include "input/labelled_matrix.hpp"
#include "input/table_file.hpp"

namespace manypaths {
namespace {

std::string bytes_at(std::ifstream& stream, std::uintmax_t place, std::size_t count) {
  std::string bytes(count, ' ');
  stream.clear();
  stream.seekg(static_cast<std::streamoff>(place)).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

// A GRIB message may follow a bulletin's heading. Its eighth byte is its edition.
void refuse_other_grids(const std::filesystem::path& file, std::string_view start) {
  using std::string_view_literals::operator""sv;
  const auto refuse_as = [&](const char* format, const char* tool) {
    refuse("{} is {}, which cannot be read; convert it to NetCDF, as with {}", quote(file.string()),
           format, tool);
  };
  const std::size_t grib = start.substr(0, start.size() - 8).find("GRIB");
  if (grib != std::string::npos && (start[grib + 7] == 1 || start[grib + 7] == 2)) {
    refuse_as("a GRIB file", "grib_to_netcdf or 'cdo -f nc copy'");
  }
  if (start.starts_with("\x0e\x03\x13\x01")) {
    refuse_as("an HDF4 file", "h4tonccf");
  }
  if (start.starts_with("II*\0"sv) || start.starts_with("MM\0*"sv)) {
    refuse_as("a TIFF image", "'gdal_translate -of netCDF'");
  }
  for (const char* index : {".zgroup", ".zarray", "zarr.json"}) {
    if (std::error_code absent; std::filesystem::exists(file / index, absent)) {
      refuse_as("a Zarr store", "xarray's open_zarr and to_netcdf");
    }
  }
  if (start.starts_with("PK\3\4") && file.extension() == ".npz") {
    refuse("{} is an archive of arrays; save the one that is meant with numpy.save",
           quote(file.string()));
  }
}

VariableSet open_variables(const std::filesystem::path& file, const std::vector<std::string>& names,
                           Diagnostics& notes) {
  notes.record_input(file);
  const FileKind kind = kind_of(file);
  return kind == FileKind::hdf5  ? open_hdf5(file, names, notes)
         : kind == FileKind::npy ? VariableSet{quote(file.string()), true, {open_npy(file)}, {}}
                                 : open_classic_netcdf(file);
}

// The one of the table's name, or else the only one that has enough dimensions.
const StoredVariable& default_variable(const VariableSet& set, const TableRequest& request) {
  std::vector<std::string> fitting;
  for (const StoredVariable& variable : set.variables) {
    const auto is_axis = [&](const TableRequest::Axis& axis) {
      return is_same_axis(axis.name, variable.own_name());
    };
    if (variable.name == request.name || set.unreadable.contains(request.name)) {
      return set.find(request.name);
    }
    if (variable.shape.size() >= request.axes.size() && variable.type.is_number() &&
        !variable.is_coordinate() && std::ranges::none_of(request.axes, is_axis)) {
      fitting.push_back(variable.name);
    }
  }
  if (fitting.size() != 1) {
    refuse("{} has {} with the table's {} axes{}{}; choose one as FILE:VARIABLE{}", set.origin,
           counted(fitting.size(), "variable"), request.axes.size(), fitting.empty() ? "" : ": ",
           printable(first_few(fitting)), set.unreadable_remark());
  }
  return set.find(fitting[0]);
}

const StoredVariable& only_variable(const VariableSet& set, const TableSource& source) {
  if (!source.columns.empty()) {
    return set.find(join(source.columns, ","));
  }
  std::vector<std::string> names;
  for (const StoredVariable& variable : set.variables) {
    if (!variable.is_coordinate() || set.variables.size() == 1) {
      names.push_back(variable.name);
    }
  }
  if (names.size() != 1) {
    refuse("{} has {}; name one as FILE:DATASET, from {}{}", set.origin,
           counted(names.size(), "dataset"), printable(first_few(names)), set.unreadable_remark());
  }
  return set.find(names[0]);
}

// The labels along a dimension, from its coordinate; none if it has no coordinate.
std::vector<std::string> labels_along(const VariableSet& set, const StoredVariable& variable,
                                      std::size_t place) {
  for (const StoredVariable& other : set.variables) {
    if (other.is_coordinate() && other.shape[0] == variable.shape[place] &&
        std::ranges::count(variable.dimensions[place], other.dimensions[0][0]) > 0) {
      if (other.type.kind == 'U') {
        return other.read_texts();
      }
      std::vector<std::string> labels;
      for (const double node : decode_nodes(other, set.describe(other))) {
        labels.push_back(fmt::to_string(node));
      }
      return labels;
    }
  }
  return {};
}

StoredVariable counting_nodes(std::size_t count) {
  StoredVariable nodes;
  nodes.shape = {count};
  nodes.type = {'f', 8};
  nodes.read_numbers = [](const TableValues& values) {
    values.visit([](auto all) { std::iota(all.begin(), all.end(), 0.0); });
  };
  return nodes;
}

StoredVariable open_npy_nodes(const std::string& file, Diagnostics& notes) {
  notes.record_input(file);
  if (kind_of(file) != FileKind::npy) {
    refuse("the nodes of a .npy table must be in .npy files, and {} is not one", quote(file));
  }
  StoredVariable nodes = open_npy(file);
  if (nodes.shape.size() != 1) {
    refuse("{} has {} axes, and nodes have one", quote(file), nodes.shape.size());
  }
  return nodes;
}

// A .npy file has no labels, so its dimensions are the model's axes, in order.
InputTable read_npy_table(VariableSet set, const std::vector<std::string>& node_files,
                          const TableRequest& request, const TimeScale& scale, Diagnostics& notes) {
  const std::vector<std::string> axes = request.axis_names();
  const std::vector<std::size_t> shape = set.variables[0].shape;
  if (axes.size() == 1 && node_files.empty() && shape.size() == 2 && shape[1] == 2) {
    require_plain_numbers(set.variables[0], set.origin);
    const InputTable columns = decode_values(set.variables[0], set.origin);
    check_nodes(columns.slice(1, 0), axes[0], "the first column of " + set.origin);
    return {{columns.slice(1, 0)}, columns.slice(1, 1)};
  }
  const auto has_units = [](const TableRequest::Axis& axis) { return !axis.units.empty(); };
  const std::string form = fmt::format("FILE.npy:{}.npy", join(axes, ".npy,"));
  if (shape.size() != axes.size() ||
      (node_files.empty() ? std::ranges::any_of(request.axes, has_units)
                          : node_files.size() != axes.size())) {
    refuse("{} has {} axes and {} of nodes, and the table needs one for each of {}, as {}",
           set.origin, shape.size(), counted(node_files.size(), "file"), join(axes), form);
  }
  if (node_files.empty()) {
    notes.warn(
        "table_nodes",
        fmt::format("{} has no nodes, so those of {} are 0, 1, 2 and so on; give others as {}",
                    set.origin, join(axes), form),
        {request.name});
  }
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    StoredVariable nodes =
        node_files.empty() ? counting_nodes(shape[axis]) : open_npy_nodes(node_files[axis], notes);
    if (nodes.shape[0] != shape[axis]) {
      refuse("{} has {}, and axis {} of {} has {}; the axes must be in the order {}",
             quote(node_files[axis]), counted(nodes.shape[0], "node"), axis, set.origin,
             shape[axis], join(axes));
    }
    nodes.name = axes[axis];
    nodes.dimensions = {{axes[axis]}};
    set.variables[0].dimensions[axis] = {axes[axis]};
    set.variables.push_back(std::move(nodes));
  }
  return decode_table(set, set.variables[0], axes, request, scale, notes);
}

}  // namespace

// An HDF5 file may start with a user block of 512 bytes times a power of two.
FileKind kind_of(const std::filesystem::path& file) {
  std::error_code absent;
  std::ifstream stream;
  if (std::filesystem::is_regular_file(file, absent)) {
    stream.open(file, std::ios::binary);
  }
  const std::string start = bytes_at(stream, 0, 128);
  if (start.starts_with("\x93NUMPY")) {
    return FileKind::npy;
  }
  if (start.starts_with("CDF") && start[3] >= 1 && start[3] <= 5) {
    return FileKind::classic_netcdf;
  }
  const std::uintmax_t size = stream.is_open() ? std::filesystem::file_size(file) : 0;
  for (std::uintmax_t place = 0; place < size; place = place == 0 ? 512 : 2 * place) {
    if (bytes_at(stream, place, 8) == "\x89HDF\r\n\x1a\n") {
      return FileKind::hdf5;
    }
  }
  refuse_other_grids(file, start);
  return FileKind::text;
}

InputTable read_binary_table(const std::filesystem::path& file,
                             const std::vector<std::string>& names, const TableRequest& request,
                             const TimeScale& scale, Diagnostics& notes) {
  const VariableSet set = open_variables(file, names, notes);
  if (kind_of(file) == FileKind::npy) {
    return read_npy_table(set, names, request, scale, notes);
  }
  if (names.empty()) {
    return decode_table(set, default_variable(set, request), {}, request, scale, notes);
  }
  if (names.size() != 1 && names.size() != request.axes.size() + 1) {
    refuse("{} follow the file, and the table takes the variable's alone, or those of {}, {}",
           counted(names.size(), "name"), join(request.axis_names()), request.name);
  }
  return decode_table(set, set.find(names.back()), {names.begin(), names.end() - 1}, request, scale,
                      notes);
}

std::vector<std::vector<double>> read_binary_rows(const std::string& source, Diagnostics& notes) {
  const TableSource parts(source);
  const VariableSet set = open_variables(parts.file, parts.columns, notes);
  const StoredVariable& variable = only_variable(set, parts);
  const std::string what = set.describe(variable);
  if (variable.shape.size() > 2) {
    refuse("{} has {} axes, and a parameter at most 2; a table can have more", what,
           variable.shape.size());
  }
  require_plain_numbers(variable, what);
  if (const std::string units = variable.text("units"); !units.empty() && units != "1") {
    notes.note("table_units",
               fmt::format("{} is in {}, and stays so, since a parameter has no units", what,
                           quote(units)));
  }
  const InputTable table = decode_values(variable, what);
  if (variable.shape.size() < 2 || variable.shape[1] == 1) {
    return {table.in_order()};
  }
  std::vector<std::vector<double>> rows(variable.shape[0]);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = table.slice(0, row);
  }
  align_columns(rows, labels_along(set, variable, 0), labels_along(set, variable, 1), what, notes);
  return rows;
}

std::vector<double> read_binary_times(const std::string& source, const TimeScale& scale,
                                      Diagnostics& notes) {
  const TableSource parts(source);
  const VariableSet set = open_variables(parts.file, parts.columns, notes);
  const StoredVariable& variable = only_variable(set, parts);
  if (std::ssize(variable.shape) - std::ranges::count(variable.shape, 1) > 1) {
    refuse("{} is a matrix, and not a list of times", set.describe(variable));
  }
  return decode_times(variable, set.describe(variable), scale, notes);
}

}  // namespace manypaths
