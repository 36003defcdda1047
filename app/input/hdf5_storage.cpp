#include "input/hdf5_storage.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr const char* inspect = "inspect a dataset";

h5::Handle open_checked(hid_t file, const std::string& path, int depth, Diagnostics& notes);

// How a dataset is stored.
struct DatasetStorage {
  explicit DatasetStorage(hid_t dataset)
      : properties(H5Dget_create_plist(dataset), H5Pclose, inspect),
        space(H5Dget_space(dataset), H5Sclose, inspect),
        size(H5Sget_simple_extent_npoints(space)),
        file(hdf5_name(
            [&](char* name, std::size_t room) { return H5Fget_name(dataset, name, room); })) {}

  // Whether the writer chose a value for the parts that it left out, and reading gives that.
  [[nodiscard]] bool has_own_fill() const {
    H5D_fill_value_t kind{};
    H5D_fill_time_t time{};
    H5Pfill_value_defined(properties, &kind);
    H5Pget_fill_time(properties, &time);
    return kind == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER;
  }

  h5::Handle properties;
  h5::Handle space;
  hssize_t size;
  fs::path file;
};

void check_filters(const DatasetStorage& storage) {
  for (int i = 0; i < H5Pget_nfilters(storage.properties); ++i) {
    std::array<char, 40> name{};
    const H5Z_filter_t filter = H5Pget_filter2(storage.properties, i, nullptr, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      fail("it is compressed with the filter {} ({}); save it with gzip, or uncompressed", filter,
           printable(name.data()));
    }
  }
}

void check_is_written(hid_t dataset, const DatasetStorage& storage) {
  bool is_written = H5Dget_storage_size(dataset) > 0;
  if (H5Pget_layout(storage.properties) == H5D_CHUNKED && is_written) {
    const std::vector<hsize_t> extent = extent_of(storage.space);
    std::vector<hsize_t> chunk(extent.size());
    H5Pget_chunk(storage.properties, static_cast<int>(chunk.size()), chunk.data());
    hsize_t needed = 1;
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      needed *= divide_up(extent[i], std::max<hsize_t>(chunk[i], 1));
    }
    hsize_t written = 0;
    h5::check(H5Dget_num_chunks(dataset, storage.space, &written), inspect);
    is_written = written >= needed;
  }
  if (!is_written && !storage.has_own_fill()) {
    fail("some or all of its values were never written; write them, or give it a fill value");
  }
}

// Returns the folder of the raw files: that of the dataset's file, or else the working folder.
fs::path check_raw_files(hid_t dataset, const DatasetStorage& storage, Diagnostics& notes) {
  const h5::Handle type(H5Dget_type(dataset), H5Tclose, inspect);
  hsize_t left = storage.size * H5Tget_size(type);
  fs::path folder = fs::absolute(storage.file).parent_path();
  for (int i = 0; i < H5Pget_external_count(storage.properties) && left > 0; ++i) {
    std::array<char, 4096> name{};
    off_t start = 0;
    hsize_t bytes = 0;
    H5Pget_external(storage.properties, i, name.size() - 1, name.data(), &start, &bytes);
    std::error_code absent;
    if (i == 0 && !fs::exists(folder / name.data(), absent)) {
      folder = fs::current_path();
    }
    bytes = std::min(bytes, left);
    left -= bytes;
    notes.record_input(folder / name.data());
    const std::uintmax_t size = fs::file_size(folder / name.data(), absent);
    if (absent || size < start + bytes) {
      fail("its values are in the external file {}, which is {}; put the whole of that beside it",
           quote(name.data()), absent ? "missing" : "truncated");
    }
  }
  return folder;
}

// The places where HDF5 looks, in its order. A dot stands for the dataset's own file.
fs::path find_source(const fs::path& name, const fs::path& own_file) {
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  for (const fs::path& place : {name == "." ? own_file : own_file.parent_path() / name,
                                own_file.parent_path() / relative, relative}) {
    if (std::error_code absent; fs::is_regular_file(place, absent)) {
      return place;
    }
  }
  fail("the file is missing; put it back");
}

void check_source(const DatasetStorage& storage, std::size_t index, const fs::path& file,
                  const std::string& path, hssize_t needed, int depth, Diagnostics& notes) {
  const h5::Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), H5Fclose,
                          "open the file");
  const h5::Handle source = open_checked(opened, path, depth + 1, notes);
  const DatasetStorage there(source);
  const h5::Handle part(H5Pget_virtual_srcspace(storage.properties, index), H5Sclose, inspect);
  const std::vector<hsize_t> extent = extent_of(there.space);
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  const bool is_all = H5Sget_select_type(part) == H5S_SEL_ALL;
  if (needed > 0 &&
      (is_all ? there.size != needed
              : H5Sget_select_bounds(part, first.data(), last.data()) >= 0 &&
                    !std::equal(extent.begin(), extent.end(), last.begin(), std::greater()))) {
    fail("its shape is not the one that was mapped; make the virtual dataset again");
  }
}

// A mapping without end ends with its sources, so that the dataset's shape shows what is missing.
void check_virtual_sources(const DatasetStorage& storage, int depth, Diagnostics& notes) {
  std::size_t count = 0;
  h5::check(H5Pget_virtual_count(storage.properties, &count), inspect);
  hssize_t mapped = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name = hdf5_name([&](char* text, std::size_t room) {
      return H5Pget_virtual_filename(storage.properties, i, text, room);
    });
    const std::string path = hdf5_name([&](char* text, std::size_t room) {
      return H5Pget_virtual_dsetname(storage.properties, i, text, room);
    });
    const h5::Handle part(H5Pget_virtual_vspace(storage.properties, i), H5Sclose, inspect);
    const hssize_t size = H5Sget_select_npoints(part);
    mapped += size >= 0 ? size : storage.size;
    try {
      if (size >= 0 || (name + path).find("%b") == std::string::npos) {
        check_source(storage, i, find_source(replace_all(name, "%%", "%"), storage.file),
                     replace_all(path, "%%", "%"), size, depth, notes);
      }
    } catch (const std::runtime_error& error) {
      if (depth > 0) {
        throw;
      }
      fail("it is virtual, and its source {} in {} cannot be read: {}", quote(path), quote(name),
           error.what());
    }
  }
  if (mapped < storage.size && !storage.has_own_fill()) {
    fail("it is virtual, and part of it has no source; map all of it, or give it a fill value");
  }
}

h5::Handle open_checked(hid_t file, const std::string& path, int depth, Diagnostics& notes) {
  if (depth > 8) {
    fail("its sources lead in a circle");
  }
  const h5::Handle access(H5Pcreate(H5P_DATASET_ACCESS), H5Pclose, inspect);
  H5Pset_virtual_view(access, H5D_VDS_FIRST_MISSING);
  {
    const h5::Handle dataset(H5Dopen2(file, path.c_str(), access), H5Dclose, "open the dataset");
    const DatasetStorage storage(dataset);
    notes.record_input(storage.file);
    check_filters(storage);
    if (H5Pget_layout(storage.properties) == H5D_VIRTUAL) {
      check_virtual_sources(storage, depth, notes);
    } else if (H5Pget_external_count(storage.properties) > 0) {
      H5Pset_efile_prefix(access, check_raw_files(dataset, storage, notes).c_str());
    } else {
      check_is_written(dataset, storage);
    }
  }
  return {H5Dopen2(file, path.c_str(), access), H5Dclose, "open the dataset"};
}

}  // namespace

h5::Handle open_whole_dataset(hid_t file, const std::string& path, Diagnostics& notes) {
  return open_checked(file, path, 0, notes);
}

std::vector<hsize_t> extent_of(hid_t space) {
  std::vector<hsize_t> extent(h5::check(H5Sget_simple_extent_ndims(space), inspect));
  H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  return extent;
}

}  // namespace manypaths
