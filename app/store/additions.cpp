#include "store/additions.hpp"

#include <hdf5_hl.h>

#include <map>
#include <optional>
#include <set>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "store/result_layout.hpp"

namespace manypaths {
namespace {

using h5::check;
using h5::Handle;

constexpr const char* action = "copy what was added to the file";

// The paths of the objects that a result has of itself, and their attributes.
class OwnNames final : public LayoutWriter {
 public:
  std::set<std::string> objects;
  std::set<std::pair<std::string, std::string>> attributes;

  void attribute(const char* name, const std::string& /*value*/) override { add(name, ""); }
  void attribute(const char* name, std::uint64_t /*value*/) override { add(name, ""); }
  void attribute(const char* name, double /*value*/) override { add(name, ""); }
  void attribute(const char* name, const std::string& /*value*/, const std::string& on) override {
    add(name, on == "/" ? "" : on);
  }
  void group(const std::string& name) override { objects.insert("/" + name); }
  void dimension(const std::string& name, std::uint64_t /*length*/) override { group(name); }
  void coordinate(const std::string& name, const std::vector<std::string>& /*labels*/) override {
    group(name);
  }
  void coordinate(const std::string& name, h5::Type /*type*/, std::uint64_t /*length*/,
                  const void* /*values*/) override {
    group(name);
  }
  [[nodiscard]] bool has_dimension(const std::string& name) const override {
    return objects.contains("/" + name);
  }
  void text_dataset(const std::string& name, const std::string& /*dimension*/,
                    const std::vector<std::string>& /*labels*/) override {
    group(name);
  }
  void dataset(const std::string& name, h5::Type /*type*/, const Dimensions& /*dimensions*/,
               const std::string& /*description*/, const void* /*values*/) override {
    group(name);
    add("description", name);
  }

 private:
  void add(const char* name, const std::string& on) { attributes.emplace("/" + on, name); }
};

Handle open_object(hid_t file, const std::string& path) {
  return {H5Oopen(file, path.c_str(), H5P_DEFAULT), H5Oclose, action};
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto add = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/,
                      void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), action);
  return names;
}

// Returns the name of the axis's dimension scale, or an empty string if it has none.
std::string scale_of(hid_t dataset, unsigned axis) {
  std::string path;
  const auto take = [](hid_t /*dataset*/, unsigned /*axis*/, hid_t scale, void* found) -> herr_t {
    auto& name = *static_cast<std::string*>(found);
    name.resize(std::max<ssize_t>(0, H5Iget_name(scale, nullptr, 0)));
    H5Iget_name(scale, name.data(), name.size() + 1);
    return 1;
  };
  if (H5DSget_num_scales(dataset, axis) > 0) {
    H5DSiterate_scales(dataset, axis, nullptr, take, &path);
  }
  return path;
}

class Copier {
 public:
  Copier(const StoredResult& stored, std::filesystem::path draft)
      : reader_(stored.reader()), draft_name_(std::move(draft)) {
    lay_out(own_, stored.results(), 0);
    own_.objects.insert("/");
  }

  void run() {
    visit("/");
    for (const std::string& dataset : datasets_) {
      attach_scales(dataset);
    }
    if (draft_) {
      draft_->close();
    }
  }

 private:
  hid_t draft() {
    if (!draft_) {
      const Handle access(H5Pcreate(H5P_FILE_ACCESS), H5Pclose, action);
      check(H5Pset_file_locking(access, false, true), action);
      draft_.emplace(H5Fopen(draft_name_.c_str(), H5F_ACC_RDWR, access), H5Fclose, action);
    }
    return *draft_;
  }

  // A reference is an address in the old file.
  void check_has_no_references(hid_t type, const std::string& what) const {
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0) {
      refuse("{} in {} holds HDF5 references, which a new file would lose; move it elsewhere",
             quote(what), quote(reader_.name()));
    }
  }

  void visit(const std::string& path) {
    const Handle object = open_object(reader_.file(), path);
    const bool is_own = own_.objects.contains(path);
    const bool is_group = H5Iget_type(object) == H5I_GROUP;
    if (!is_own) {
      copy_object(object, path, is_group);
    }
    for (const std::string& name : attribute_names(object)) {
      // The scales' references are made anew, and netCDF numbers the dimensions by itself.
      const bool is_bookkeeping = name == "DIMENSION_LIST" || name == "REFERENCE_LIST" ||
                                  name.starts_with("_Netcdf4") || name == "_NCProperties" ||
                                  (is_own && (name == "CLASS" || name == "NAME"));
      if (!is_bookkeeping && !own_.attributes.contains({path, name})) {
        copy_attribute(object, path, name);
      }
    }
    for (const std::string& member :
         is_group ? reader_.members(path) : std::vector<std::string>{}) {
      follow_link(std::filesystem::path(path) / member);
    }
  }

  // A second hard link to an object stays one, so that a cycle ends.
  void follow_link(const std::string& path) {
    H5L_info_t link{};
    check(H5Lget_info(reader_.file(), path.c_str(), &link, H5P_DEFAULT), action);
    if (link.type != H5L_TYPE_HARD) {
      copy_symbolic_link(path, link);
      return;
    }
    const std::string address(reinterpret_cast<const char*>(&link.u), sizeof link.u);
    if (const auto [first, is_new] = paths_.emplace(address, path);
        is_new || own_.objects.contains(path)) {
      visit(path);
    } else {
      check(H5Lcreate_hard(draft(), first->second.c_str(), draft(), path.c_str(), H5P_DEFAULT,
                           H5P_DEFAULT),
            action);
    }
  }

  void copy_symbolic_link(const std::string& path, const H5L_info_t& link) {
    std::string value(link.u.val_size, '\0');
    check(H5Lget_val(reader_.file(), path.c_str(), value.data(), value.size(), H5P_DEFAULT),
          action);
    check(link.type == H5L_TYPE_SOFT
              ? H5Lcreate_soft(value.c_str(), draft(), path.c_str(), H5P_DEFAULT, H5P_DEFAULT)
              : H5Lcreate_ud(draft(), path.c_str(), link.type, value.data(), value.size(),
                             H5P_DEFAULT, H5P_DEFAULT),
          action);
  }

  void copy_object(hid_t object, const std::string& path, bool is_group) {
    if (is_group) {
      const Handle properties(H5Pcreate(H5P_GROUP_CREATE), H5Pclose, action);
      check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED),
            action);
      Handle(H5Gcreate2(draft(), path.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT), H5Gclose,
             action)
          .close();
      return;
    }
    if (H5Iget_type(object) == H5I_DATASET) {
      check_has_no_references(Handle(H5Dget_type(object), H5Tclose, action), path);
      datasets_.push_back(path);
    }
    const Handle options(H5Pcreate(H5P_OBJECT_COPY), H5Pclose, action);
    check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG), action);
    check(H5Ocopy(reader_.file(), path.c_str(), draft(), path.c_str(), options, H5P_DEFAULT),
          action);
  }

  // The draft of a search has no datasets of paths yet. Their attributes wait in the old file.
  void copy_attribute(hid_t object, const std::string& path, const std::string& name) {
    if (H5Lexists(draft(), path.c_str(), H5P_DEFAULT) <= 0) {
      return;
    }
    const Handle from(H5Aopen(object, name.c_str(), H5P_DEFAULT), H5Aclose, action);
    const Handle type(H5Tcopy(Handle(H5Aget_type(from), H5Tclose, action)), H5Tclose, action);
    const Handle space(H5Aget_space(from), H5Sclose, action);
    check_has_no_references(type, name);
    std::vector<char> bytes(1 +
                            H5Tget_size(type) * check(H5Sget_simple_extent_npoints(space), action));
    check(H5Aread(from, type, bytes.data()), action);
    Handle to(
        H5Acreate2(open_object(draft(), path), name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT),
        H5Aclose, action);
    const herr_t written = H5Awrite(to, type, bytes.data());
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, bytes.data());
    check(written, action);
    to.close();
  }

  // An axis of paths has grown, so a dataset along the old one gets a copy of that, as path_1000.
  void attach_scales(const std::string& path) {
    const Handle from = open_object(reader_.file(), path);
    const h5::Shape shape = reader_.shape(path);
    for (unsigned axis = 0; axis < shape.size(); ++axis) {
      const std::string old_scale = scale_of(from, axis);
      if (old_scale.empty()) {
        continue;
      }
      const bool fits = length_in_draft(old_scale) == reader_.shape(old_scale).at(0);
      const std::string scale = fits ? old_scale : fmt::format("{}_{}", old_scale, shape[axis]);
      if (!fits && !length_in_draft(scale)) {
        copy_dimension(old_scale, scale);
      }
      check(H5DSattach_scale(open_object(draft(), path), open_object(draft(), scale), axis),
            action);
    }
  }

  void copy_dimension(const std::string& from, const std::string& to) {
    const Handle options(H5Pcreate(H5P_OBJECT_COPY), H5Pclose, action);
    check(H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG), action);
    check(H5Ocopy(reader_.file(), from.c_str(), draft(), to.c_str(), options, H5P_DEFAULT), action);
    check(H5DSset_scale(open_object(draft(), to), reader_.text("NAME", from).c_str()), action);
  }

  std::optional<hsize_t> length_in_draft(const std::string& scale) {
    if (H5Lexists(draft(), scale.c_str(), H5P_DEFAULT) <= 0) {
      return std::nullopt;
    }
    return H5Sget_simple_extent_npoints(
        Handle(H5Dget_space(open_object(draft(), scale)), H5Sclose, action));
  }

  h5::Lock lock_;
  const h5::Reader& reader_;
  std::filesystem::path draft_name_;
  std::optional<Handle> draft_;  // opened at the first addition
  OwnNames own_;
  std::map<std::string, std::string> paths_;  // the first of each object, by its address
  std::vector<std::string> datasets_;         // that were copied
};

}  // namespace

void copy_additions(const StoredResult& stored, const std::filesystem::path& draft) {
  Copier(stored, draft).run();
}

}  // namespace manypaths
