#include "store/hdf5_writer.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <algorithm>

namespace manypaths::h5 {
namespace {

// No time stamps, so that equal runs give equal bytes; creation order, which netCDF needs.
Handle creation_properties(hid_t kind, bool has_links) {
  constexpr const char* action = "set creation properties";
  constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
  Handle properties(H5Pcreate(kind), H5Pclose, action);
  check(H5Pset_obj_track_times(properties, false), action);
  check(H5Pset_attr_creation_order(properties, ordered), action);
  if (has_links) {
    check(H5Pset_link_creation_order(properties, ordered), action);
  }
  return properties;
}

Handle create_file(const std::filesystem::path& file) {
  constexpr const char* action = "create the file";

  const Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose, action);
  // Later formats mark a file as open for writing, and refuse it after a kill.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), action);
  check(H5Pset_alignment(access, 4096, 4096), action);
  // Nobody else knows this file's name yet, and many cluster file systems refuse HDF5's locks.
  check(H5Pset_file_locking(access, false, true), action);
  return {
      H5Fcreate(file.c_str(), H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE, true), access),
      H5Fclose, action};
}

}  // namespace

Writer::Writer(const std::filesystem::path& file) : file_(create_file(file)) {}

void Writer::write_attribute(const std::string& on, const char* name, hid_t type,
                             const void* value) {
  constexpr const char* action = "write an attribute";
  const Handle object(H5Oopen(file_, on.c_str(), H5P_DEFAULT), H5Oclose, action);
  const Handle scalar(H5Screate(H5S_SCALAR), H5Sclose, action);
  Handle attribute(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT), H5Aclose,
                   action);
  check(H5Awrite(attribute, type, value), action);
  attribute.close();
}

void Writer::attribute(const char* name, const std::string& value, const std::string& on) {
  const char* text = value.c_str();
  write_attribute(on, name, text_type(), static_cast<const void*>(&text));
}

void Writer::attribute(const char* name, std::uint64_t value) {
  write_attribute("/", name, H5T_STD_U64LE, &value);
}

void Writer::attribute(const char* name, double value) {
  write_attribute("/", name, H5T_IEEE_F64LE, &value);
}

void Writer::group(const std::string& name) {
  Handle(H5Gcreate2(file_, name.c_str(), H5P_DEFAULT, creation_properties(H5P_GROUP_CREATE, true),
                    H5P_DEFAULT),
         H5Gclose, "create a group")
      .close();
}

Handle Writer::create(const std::string& name, hid_t type, std::span<const hsize_t> lengths,
                      const void* values, bool allocate) {
  constexpr const char* action = "create a dataset";
  const Handle properties = creation_properties(H5P_DATASET_CREATE, false);
  if (allocate && values == nullptr) {
    check(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY), action);
    check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER), action);
  }
  const Handle space(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr),
                     H5Sclose, action);
  Handle dataset(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT),
                 H5Dclose, action);
  if (values != nullptr) {
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), "write a dataset");
  }
  return dataset;
}

void Writer::add_dimension(const std::string& name, Handle scale, hsize_t length,
                           const std::string& label) {
  check(H5DSset_scale(scale, label.c_str()), "create a dimension");
  dimensions_.emplace(name, Dimension{std::move(scale), length});
}

void Writer::dimension(const std::string& name, std::uint64_t length) {
  const hsize_t size = length;
  // netCDF recognises a bare dimension by this exact text.
  add_dimension(name, create(name, H5T_IEEE_F32BE, {&size, 1}, nullptr, false), size,
                fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length));
}

Handle Writer::create_text(const std::string& name, const std::vector<std::string>& labels) {
  std::vector<const char*> texts;
  texts.reserve(labels.size());
  for (const std::string& label : labels) {
    texts.push_back(label.c_str());
  }
  const hsize_t size = labels.size();
  return create(name, text_type(), {&size, 1}, static_cast<const void*>(texts.data()));
}

void Writer::coordinate(const std::string& name, const std::vector<std::string>& labels) {
  add_dimension(name, create_text(name, labels), labels.size(), name.substr(name.rfind('/') + 1));
}

void Writer::text_dataset(const std::string& name, const std::string& dimension,
                          const std::vector<std::string>& labels) {
  Handle dataset = create_text(name, labels);
  check(H5DSattach_scale(dataset, dimensions_.at(dimension).scale, 0), "name an axis");
  dataset.close();
}

void Writer::coordinate(const std::string& name, Type type, std::uint64_t length,
                        const void* values) {
  const hsize_t size = length;
  add_dimension(name, create(name, stored_as(type), {&size, 1}, values), size,
                name.substr(name.rfind('/') + 1));
}

void Writer::dataset(const std::string& name, Type type, const Dimensions& dimensions,
                     const std::string& description, const void* values) {
  std::vector<hsize_t> lengths;
  for (const std::string& dimension : dimensions) {
    lengths.push_back(dimensions_.at(dimension).length);
  }
  Handle dataset = create(name, stored_as(type), lengths, values);
  for (unsigned axis = 0; axis < dimensions.size(); ++axis) {
    check(H5DSattach_scale(dataset, dimensions_.at(dimensions[axis]).scale, axis), "name an axis");
  }
  attribute("description", description, name);
  if (std::ranges::count(lengths, 0) == 0 && H5Dget_offset(dataset) == HADDR_UNDEF) {
    throw_error("place a dataset");
  }
  dataset.close();
}

void Writer::close() {
  for (auto& [name, dimension] : dimensions_) {
    dimension.scale.close();
  }
  check(H5Fflush(file_, H5F_SCOPE_GLOBAL), "finish writing");
  file_.close();
}

}  // namespace manypaths::h5
