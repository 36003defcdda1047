// HDF5 files, through libhdf5. That includes NetCDF-4, whose dimensions are HDF5's dimension
// scales. Only links are listed, and only the decoder's attributes are read, so that nothing else
// in a file can keep a dataset from being read.
#include <algorithm>
#include <memory>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/hdf5_storage.hpp"
#include "input/stored_variable.hpp"

namespace manypaths {
namespace {

constexpr const char* list_contents = "list the contents";

ElementType element_type(hid_t type) {
  const std::size_t bytes = H5Tget_size(type);
  switch (H5Tget_class(type)) {
    case H5T_FLOAT:
      return {'f', bytes};
    case H5T_INTEGER:
    case H5T_ENUM:  // as h5py stores bool
      return {H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i', bytes};
    case H5T_STRING:
      return {'U', bytes};
    default:
      return {};
  }
}

// `read` takes a type in memory and a buffer. Texts of a fixed length keep their padding.
std::vector<std::string> read_hdf5_texts(hid_t type, hid_t space, const auto& read) {
  constexpr double max_text_bytes = 1e9;
  const auto count = static_cast<std::size_t>(H5Sget_simple_extent_npoints(space));
  const std::size_t width = H5Tget_size(type);
  if (static_cast<double>(count) * static_cast<double>(width + 32) > max_text_bytes) {
    fail("it has over {} of text", byte_size(max_text_bytes));
  }
  std::vector<std::string> texts(count);
  if (count > 0 && H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    h5::check(read(type, static_cast<void*>(pointers.data())), "read text");
    for (std::size_t i = 0; i < count; ++i) {
      texts[i] = pointers[i] != nullptr ? pointers[i] : "";
      H5free_memory(pointers[i]);
    }
  } else if (count > 0) {
    std::string all(count * width, '\0');
    h5::check(read(type, all.data()), "read text");
    for (std::size_t i = 0; i < count; ++i) {
      texts[i] = all.substr(i * width, width);
    }
  }
  return texts;
}

std::vector<std::string> without_padding(std::vector<std::string> texts) {
  for (std::string& text : texts) {
    text = std::string(trim(text.substr(0, text.find('\0'))));
  }
  return texts;
}

class Hdf5Attribute {
 public:
  Hdf5Attribute(hid_t object, const char* name)
      : id_(H5Aopen(object, name, H5P_DEFAULT), H5Aclose, "open an attribute"),
        type_(H5Aget_type(id_), H5Tclose, "open an attribute"),
        space_(H5Aget_space(id_), H5Sclose, "open an attribute") {}

  [[nodiscard]] std::size_t size() const { return H5Sget_simple_extent_npoints(space_); }

  [[nodiscard]] std::vector<std::string> texts() const {
    const auto read = [&](hid_t type, void* buffer) { return H5Aread(id_, type, buffer); };
    return element_type(type_).kind == 'U' ? without_padding(read_hdf5_texts(type_, space_, read))
                                           : std::vector<std::string>{};
  }

  [[nodiscard]] StoredAttribute value() const {
    StoredAttribute attribute{element_type(type_), {}, join(texts(), " ")};
    if (attribute.type.is_number() && size() > 0) {
      attribute.numbers.resize(size());
      h5::check(H5Aread(id_, H5T_NATIVE_DOUBLE, attribute.numbers.data()), "read an attribute");
    }
    return attribute;
  }

  // The objects that DIMENSION_LIST refers to, by dimension.
  [[nodiscard]] std::vector<std::vector<hobj_ref_t>> references() const {
    const h5::Handle type(H5Tvlen_create(H5T_STD_REF_OBJ), H5Tclose, "read an attribute");
    std::vector<hvl_t> lists(size());
    h5::check(H5Aread(id_, type, lists.data()), "read the dimension scales");
    std::vector<std::vector<hobj_ref_t>> all;
    for (const hvl_t& list : lists) {
      const auto* first = static_cast<const hobj_ref_t*>(list.p);
      all.emplace_back(first, first + list.len);
      H5free_memory(list.p);
    }
    return all;
  }

 private:
  h5::Handle id_;
  h5::Handle type_;
  h5::Handle space_;
};

std::vector<std::string> attribute_texts(hid_t object, const char* name) {
  return H5Aexists(object, name) > 0 ? Hdf5Attribute(object, name).texts()
                                     : std::vector<std::string>{};
}

std::string with_remedy(const std::string& reason) {
  return reason.find("version") == std::string::npos
             ? reason
             : fmt::format(
                   "{}; a newer HDF5 than this program's {}.{} may have written it, as HDF5 2.0 "
                   "does with compressed data; save it with h5py's libver=('earliest', 'v110'), or "
                   "convert it with 'h5repack --high=2'",
                   reason, H5_VERS_MAJOR, H5_VERS_MINOR);
}

class Hdf5Listing {
 public:
  Hdf5Listing(const std::filesystem::path& file, Diagnostics& notes)
      : file_(std::make_shared<h5::Handle>(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
                                           H5Fclose, "open it")),
        set_{quote(file.string()), true, {}, {}},
        notes_(notes) {}

  // H5Lvisit enters each group once, and follows no soft or external link.
  VariableSet list(const std::vector<std::string>& wanted) {
    add_links("");
    for (const std::string& name : wanted) {
      for (std::size_t slash = name.find('/', 1); slash != std::string::npos;
           slash = name.find('/', slash + 1)) {
        const std::size_t start = name.starts_with('/') ? 1 : 0;
        add_links(name.substr(start, slash + 1 - start));
      }
    }
    for (const std::string& path : paths_) {
      try {
        add_object(path);
      } catch (const std::runtime_error& error) {
        set_.unreadable[path] = why_unreadable(path, error.what());
      }
    }
    for (StoredVariable& variable : set_.variables) {
      for (std::vector<std::string>& names : variable.dimensions) {
        name_scales(names);
      }
    }
    return std::move(set_);
  }

 private:
  void add_links(const std::string& group) {
    std::vector<std::string> names;
    const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
      static_cast<std::vector<std::string>*>(all)->emplace_back(name);
      return 0;
    };
    if (group.empty()) {
      h5::check(H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, collect, &names), list_contents);
    } else {
      H5Literate_by_name(*file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect,
                         &names, H5P_DEFAULT);
    }
    for (const std::string& name : names) {
      paths_.insert(group + name);
    }
  }

  [[nodiscard]] std::string why_unreadable(const std::string& path, const char* reason) const {
    H5L_info_t link{};
    if (H5Lget_info(*file_, path.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
      return with_remedy(reason);
    }
    std::string target(link.u.val_size, '\0');
    H5Lget_val(*file_, path.c_str(), target.data(), target.size(), H5P_DEFAULT);
    std::ranges::replace(target, '\0', ' ');
    return fmt::format("it is a link to {}, which is missing or damaged: {}", quote(trim(target)),
                       with_remedy(reason));
  }

  // What tells an object from all others, whichever link leads to it.
  static std::string identity_of(hid_t object, hobj_ref_t reference) {
    return fmt::format("{}@{}", reference, hdf5_name([&](char* name, std::size_t room) {
                         return H5Fget_name(object, name, room);
                       }));
  }

  void add_object(const std::string& path) {
    const h5::Handle object(H5Oopen(*file_, path.c_str(), H5P_DEFAULT), H5Oclose, "open it");
    if (H5Iget_type(object) != H5I_DATASET) {
      return;
    }
    const h5::Handle type(H5Dget_type(object), H5Tclose, list_contents);
    const h5::Handle space(H5Dget_space(object), H5Sclose, list_contents);
    const std::vector<hsize_t> extent = extent_of(space);
    StoredVariable variable;
    variable.name = replace_all(path, "_nc4_non_coord_", "");
    variable.shape.assign(extent.begin(), extent.end());
    variable.type =
        H5Sget_simple_extent_type(space) == H5S_NULL ? ElementType{} : element_type(type);
    variable.dimensions = dimensions_of(object, extent.size());
    if (join(attribute_texts(object, "CLASS")) == "DIMENSION_SCALE" && !extent.empty()) {
      hobj_ref_t reference{};
      h5::check(H5Rcreate(&reference, object, ".", H5R_OBJECT, -1), list_contents);
      const std::string identity = identity_of(object, reference);
      const std::string label = join(attribute_texts(object, "NAME"));
      const bool is_bare_dimension = label.starts_with("This is a netCDF dimension but not");
      scales_[identity].push_back("/" + path);
      if (is_bare_dimension) {
        return;
      }
      if (!label.empty() && label != variable.own_name()) {
        scales_[identity].push_back(label);
      }
      variable.dimensions[0].insert(variable.dimensions[0].begin(), identity);
    }
    for (const char* name : decoded_attributes) {
      if (H5Aexists(object, name) > 0) {
        variable.attributes[name] = Hdf5Attribute(object, name).value();
      }
    }
    // Outside NetCDF, 65535 is an ordinary value of an image or a count.
    variable.has_default_fill = variable.type.kind != 'u' || variable.type.bytes > 2 ||
                                H5Aexists(*file_, "_NCProperties") > 0 ||
                                variable.attributes.contains("scale_factor");
    add_readers(variable, path);
    set_.variables.push_back(std::move(variable));
  }

  // The identities of each dimension's scales, and then its label.
  static std::vector<std::vector<std::string>> dimensions_of(hid_t dataset, std::size_t rank) {
    std::vector<std::vector<hobj_ref_t>> scales;
    if (H5Aexists(dataset, "DIMENSION_LIST") > 0) {
      scales = Hdf5Attribute(dataset, "DIMENSION_LIST").references();
    }
    std::vector<std::string> labels = attribute_texts(dataset, "DIMENSION_LABELS");
    scales.resize(rank);
    labels.resize(rank);
    std::vector<std::vector<std::string>> dimensions(rank);
    for (std::size_t place = 0; place < rank; ++place) {
      for (const hobj_ref_t scale : scales[place]) {
        dimensions[place].push_back(identity_of(dataset, scale));
      }
      if (!labels[place].empty()) {
        dimensions[place].push_back(labels[place]);
      }
    }
    return dimensions;
  }

  // Puts each scale's names in the place of its identity. One that was not listed has none.
  void name_scales(std::vector<std::string>& names) const {
    std::vector<std::string> found;
    for (const std::string& name : names) {
      if (scales_.contains(name)) {
        std::ranges::copy(scales_.at(name), std::back_inserter(found));
      } else if (name.find('@') == std::string::npos) {
        found.push_back(name);
      }
    }
    names = std::move(found);
  }

  void add_readers(StoredVariable& variable, const std::string& path) const {
    const auto with_dataset = [file = file_, &notes = notes_, path,
                               what = set_.describe(variable)](const auto& use) {
      const h5::Lock lock;
      try {
        return use(open_whole_dataset(*file, path, notes));
      } catch (const std::runtime_error& error) {
        refuse("cannot read {}: {}", what, with_remedy(error.what()));
      }
    };
    variable.read_numbers = [with_dataset](const TableValues& values) {
      with_dataset([&](hid_t dataset) {
        const h5::Handle space(H5Dget_space(dataset), H5Sclose, "read it");
        if (H5Sget_simple_extent_npoints(space) != static_cast<hssize_t>(values.size())) {
          fail("it is still being written, or some of its sources are missing");
        }
        h5::check(H5Dread(dataset, values.is_float() ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                          H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
                  "read it, and it may be damaged");
      });
    };
    const auto read_padded = [with_dataset] {
      return with_dataset([&](hid_t dataset) {
        const h5::Handle type(H5Dget_type(dataset), H5Tclose, "read it");
        const h5::Handle space(H5Dget_space(dataset), H5Sclose, "read it");
        return read_hdf5_texts(type, space, [&](hid_t in_memory, void* buffer) {
          return H5Dread(dataset, in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
        });
      });
    };
    variable.read_texts = [read_padded] { return without_padding(read_padded()); };
    if (variable.type.kind == 'U' && variable.type.bytes == 1 && variable.shape.size() > 1) {
      variable.join_characters([read_padded] { return join(read_padded(), ""); });
    }
  }

  std::shared_ptr<h5::Handle> file_;
  VariableSet set_;
  Diagnostics& notes_;
  std::set<std::string> paths_;
  std::map<std::string, std::vector<std::string>> scales_;  // their names, by identity
};

}  // namespace

VariableSet open_hdf5(const std::filesystem::path& file, const std::vector<std::string>& wanted,
                      Diagnostics& notes) {
  const h5::Lock lock;
  try {
    return Hdf5Listing(file, notes).list(wanted);
  } catch (const std::runtime_error& error) {
    refuse("cannot read {}, which may be damaged, or open for writing: {}", quote(file.string()),
           with_remedy(error.what()));
  }
}

}  // namespace manypaths
