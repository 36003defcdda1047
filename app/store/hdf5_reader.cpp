#include "store/hdf5_reader.hpp"

#include <fcntl.h>

#include <algorithm>

#include <fstream>
#include "core/descriptor.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths::h5 {
namespace {

Handle open_file(const std::filesystem::path& file) {
  const Lock lock;
  if (!Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))) {
    refuse("cannot read {}: {}", quote(file.string()), system_reason());
  }
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose, "open a file");
  H5Pset_file_locking(access, false, true);
  // HDF5 merges two openings of a file through one driver, and refuses if only one of them locks.
  // Other users of the library in this process, such as h5py, take the default driver. This
  // one logs nothing, and so reads just as that one does.
  H5Pset_fapl_log(access, nullptr, 0, 0);
  const hid_t id =
      std::filesystem::is_regular_file(file) ? H5Fopen(file.c_str(), H5F_ACC_RDONLY, access) : -1;
  if (id < 0) {
    refuse("{} is {}", quote(file.string()),
           is_hdf5(file) ? "a damaged or truncated HDF5 file" : "not an HDF5 file");
  }
  return {id, H5Fclose, "open a file"};
}

// Properties for opening datasets and other objects, under which no link leads to another file.
Handle own_links_only() {
  const Lock lock;
  Handle access(H5Pcreate(H5P_DATASET_ACCESS), H5Pclose, "open a file");
  const auto decline = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                          void*) -> herr_t { return -1; };
  check(H5Pset_elink_cb(access, decline, nullptr), "open a file");
  return access;
}

std::string take_text(char* text) {
  std::string copy = text != nullptr ? text : "";
  H5free_memory(text);
  return copy;
}

}  // namespace

bool is_hdf5(const std::filesystem::path& file) {
  std::error_code ignored;
  std::string start(4, '\0');
  return std::filesystem::is_regular_file(file, ignored) &&
         std::ifstream(file).read(start.data(), 4) && start == "\x89HDF";
}

Reader::Reader(const std::filesystem::path& file)
    : name_(file), file_(open_file(file)), access_(own_links_only()) {}

void Reader::damaged(const std::string& what) const {
  refuse("{} is damaged: {} is missing, unreadable or of the wrong shape", quote(name_), what);
}

Handle Reader::own(hid_t id, herr_t (*closer)(hid_t), const std::string& what) const {
  if (id < 0) {
    damaged(what);
  }
  return {id, closer, "read"};
}

bool Reader::has(const std::string& object) const {
  const Lock lock;
  const htri_t found = H5Lexists(file_, object.c_str(), access_);
  if (found < 0) {
    damaged(object);
  }
  return found > 0;
}

std::vector<std::string> Reader::members(const std::string& group) const {
  const Lock lock;
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/,
                      void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  for (const H5_index_t order : {H5_INDEX_CRT_ORDER, H5_INDEX_NAME}) {
    names.clear();
    if (H5Literate_by_name(file_, group.c_str(), order, H5_ITER_INC, nullptr, add, &names,
                           access_) >= 0) {
      return names;
    }
  }
  damaged(group);
}

Handle Reader::open_dataset(const std::string& dataset) const {
  Handle handle = own(H5Dopen2(file_, dataset.c_str(), access_), H5Dclose, dataset);
  const Handle properties = own(H5Dget_create_plist(handle), H5Pclose, dataset);
  if (H5Pget_external_count(properties) != 0 || H5Pget_layout(properties) == H5D_VIRTUAL) {
    refuse("{}: {} lies in other files, which are not read", quote(name_), dataset);
  }
  return handle;
}

Shape Reader::shape(const std::string& dataset) const {
  const Lock lock;
  const Handle space = own(H5Dget_space(open_dataset(dataset)), H5Sclose, dataset);
  Shape lengths(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, lengths.data(), nullptr);
  return lengths;
}

// A size far beyond the file's own is damage, and must not be allocated. The margin is for
// compression.
std::size_t Reader::checked_size(const std::string& dataset) const {
  double size = 1;
  for (const hsize_t length : shape(dataset)) {
    size *= static_cast<double>(length);
  }
  if (size == 0 || size > 100 * static_cast<double>(std::filesystem::file_size(name_))) {
    damaged(dataset);
  }
  return static_cast<std::size_t>(size);
}

void Reader::read(const std::string& dataset, hid_t type, void* values) const {
  if (H5Dread(open_dataset(dataset), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) {
    damaged(dataset);
  }
}

void Reader::read_all(const std::string& dataset, Type type, const Shape& expected,
                      void* values) const {
  const Lock lock;
  if (shape(dataset) != expected) {
    damaged(dataset);
  }
  read(dataset, stored_as(type), values);
}

template <class Number>
std::vector<Number> Reader::numbers(const std::string& dataset) const {
  const Lock lock;
  std::vector<Number> values(checked_size(dataset));
  read(dataset, std::is_same_v<Number, double> ? H5T_NATIVE_DOUBLE : H5T_NATIVE_UINT64,
       values.data());
  return values;
}

template std::vector<double> Reader::numbers(const std::string&) const;
template std::vector<std::uint64_t> Reader::numbers(const std::string&) const;

std::vector<std::string> Reader::labels(const std::string& dataset) const {
  const Lock lock;
  std::vector<char*> texts(checked_size(dataset));
  const Handle type = own(H5Dget_type(open_dataset(dataset)), H5Tclose, dataset);
  if (H5Tis_variable_str(type) <= 0) {
    damaged(dataset);
  }
  read(dataset, type, static_cast<void*>(texts.data()));
  std::vector<std::string> result(texts.size());
  std::ranges::transform(texts, result.begin(), take_text);
  return result;
}

void Reader::read_range(const std::string& dataset, hid_t type, const Shape& leading,
                        std::uint64_t first, std::uint64_t count, void* values) const {
  Shape start = leading;
  Shape counts(leading.size(), 1);
  start.push_back(first);
  counts.push_back(count);
  const Handle source = open_dataset(dataset);
  const Handle space = own(H5Dget_space(source), H5Sclose, dataset);
  const Handle memory = own(H5Screate_simple(1, &counts.back(), nullptr), H5Sclose, dataset);
  if (H5Sget_simple_extent_ndims(space) != std::ssize(start) ||
      H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, counts.data(), nullptr) <
          0 ||
      H5Dread(source, type, memory, space, H5P_DEFAULT, values) < 0) {
    damaged(dataset);
  }
}

std::vector<double> Reader::range(const std::string& dataset, const Shape& leading,
                                  std::uint64_t first, std::uint64_t count) const {
  const Lock lock;
  std::vector<double> values(count);
  read_range(dataset, H5T_NATIVE_DOUBLE, leading, first, count, values.data());
  return values;
}

std::string Reader::bytes(const std::string& dataset, Type type, const Shape& leading,
                          std::uint64_t first, std::uint64_t count) const {
  const Lock lock;
  if (count > 100 * std::filesystem::file_size(name_)) {
    damaged(dataset);
  }
  std::string values(count * size_of(type), '\0');
  read_range(dataset, stored_as(type), leading, first, count, values.data());
  return values;
}

std::uint64_t Reader::offset(const std::string& dataset, Type type, std::uint64_t size) const {
  const Lock lock;
  const Handle handle = open_dataset(dataset);
  const haddr_t place = H5Dget_offset(handle);
  if (place == HADDR_UNDEF || H5Dget_storage_size(handle) != size * size_of(type) ||
      H5Tequal(own(H5Dget_type(handle), H5Tclose, dataset), stored_as(type)) <= 0) {
    damaged(dataset);
  }
  return place;
}

std::uint64_t Reader::end() const {
  const Lock lock;
  haddr_t address = 0;
  if (H5Fget_eoa(file_, &address) < 0) {
    damaged("its size");
  }
  return address;
}

std::vector<double> Reader::pick(const std::string& dataset, const Shape& leading,
                                 std::span<const std::uint64_t> positions) const {
  constexpr std::uint64_t window = 1 << 16;
  std::vector<double> values;
  values.reserve(positions.size());
  for (auto next = positions.begin(); next != positions.end();) {
    const std::uint64_t first = *next;
    const auto end = std::lower_bound(next, positions.end(), first + window);
    const std::vector<double> near = range(dataset, leading, first, *(end - 1) - first + 1);
    for (; next != end; ++next) {
      values.push_back(near[*next - first]);
    }
  }
  return values;
}

bool Reader::has_attribute(const std::string& attribute, const std::string& on) const {
  const Lock lock;
  const htri_t found = H5Aexists_by_name(file_, on.c_str(), attribute.c_str(), access_);
  if (found < 0) {
    damaged("the attribute " + attribute);
  }
  return found > 0;
}

void Reader::read_attribute(const std::string& attribute, const std::string& on, hid_t type,
                            void* value) const {
  const std::string what = "the attribute " + attribute;
  const Handle handle = own(
      H5Aopen_by_name(file_, on.c_str(), attribute.c_str(), H5P_DEFAULT, access_), H5Aclose, what);
  if (H5Sget_simple_extent_npoints(own(H5Aget_space(handle), H5Sclose, what)) != 1 ||
      H5Aread(handle, type, value) < 0) {
    damaged(what);
  }
}

std::string Reader::text(const std::string& attribute, const std::string& on) const {
  const Lock lock;
  const std::string what = "the attribute " + attribute;
  const Handle type = own(
      H5Aget_type(own(H5Aopen_by_name(file_, on.c_str(), attribute.c_str(), H5P_DEFAULT, access_),
                      H5Aclose, what)),
      H5Tclose, what);
  if (H5Tget_class(type) != H5T_STRING) {
    damaged(what);
  }
  if (H5Tis_variable_str(type) == 0) {  // as netCDF writes them
    std::string fixed(H5Tget_size(type), '\0');
    read_attribute(attribute, on, type, fixed.data());
    return fixed.substr(0, fixed.find('\0'));
  }
  char* value = nullptr;
  read_attribute(attribute, on, type, static_cast<void*>(&value));
  return take_text(value);
}

std::vector<std::string> Reader::lines(const std::string& attribute, const std::string& on) const {
  const std::string all = has_attribute(attribute, on) ? text(attribute, on) : "";
  const std::vector<std::string_view> parts = split(all, '\n');
  return {parts.begin(), all.empty() ? parts.begin() : parts.end()};
}

std::uint64_t Reader::count(const std::string& attribute) const {
  const Lock lock;
  std::uint64_t value = 0;
  read_attribute(attribute, "/", H5T_NATIVE_UINT64, &value);
  return value;
}

double Reader::real(const std::string& attribute) const {
  const Lock lock;
  double value = 0;
  read_attribute(attribute, "/", H5T_NATIVE_DOUBLE, &value);
  return value;
}

}  // namespace manypaths::h5
