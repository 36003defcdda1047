#include "input/netcdf_file.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/wide_vectors.hpp"

namespace manypaths {
namespace {

using NameBuffer = std::array<char, NC_MAX_NAME + 1>;

std::uint64_t padded(std::uint64_t bytes) { return divide_up(bytes, 4) * 4; }

std::size_t type_bytes(int file, int type) {
  std::size_t bytes = 0;
  nc_inq_type(file, type, nullptr, &bytes);
  return bytes;
}

std::vector<std::string> take_strings(std::vector<char*> strings) {
  std::vector<std::string> texts(strings.size());
  std::ranges::transform(strings, texts.begin(),
                         [](const char* text) { return text != nullptr ? text : ""; });
  nc_free_string(strings.size(), strings.data());
  return texts;
}

}  // namespace

bool NetcdfVariable::holds_text() const { return type == NC_STRING || type == NC_CHAR; }

void NetcdfFile::Closer::operator()(const int* id) const { nc_close(*id); }

// An absolute path keeps libnetcdf from taking the name for a URL.
NetcdfFile::NetcdfFile(const std::filesystem::path& file) : name_(quote(file.string())) {
  check(nc_open(std::filesystem::canonical(file).c_str(), NC_NOWRITE, &id_));
  open_.reset(&id_);
  list_variables(id_, "");
  check_is_whole(std::filesystem::file_size(file));
}

void NetcdfFile::check(int status) const {
  if (status != NC_NOERR) {
    refuse(
        "cannot read {}, which may be damaged, open for writing, or compressed with other than "
        "gzip: {}",
        name_, nc_strerror(status));
  }
}

// libnetcdf gives the dimensions of a plain HDF5 dataset made-up names, but h5py may have labelled
// them.
void NetcdfFile::list_variables(int group, const std::string& prefix) {
  int count = 0;
  check(nc_inq_nvars(group, &count));
  NameBuffer name{};
  for (int id = 0; id < count; ++id) {
    int type = 0;
    int rank = 0;
    check(nc_inq_var(group, id, name.data(), &type, &rank, nullptr, nullptr));
    NetcdfVariable variable{group, id, type, prefix + name.data(), std::vector<int>(rank), {}, {}};
    check(nc_inq_vardimid(group, id, variable.dimensions.data()));
    std::vector<std::string> labels = attribute_texts(variable, "DIMENSION_LABELS");
    labels.resize(rank);
    for (int axis = 0; axis < rank; ++axis) {
      check(nc_inq_dim(group, variable.dimensions[axis], name.data(),
                       &variable.shape.emplace_back()));
      const std::string own = name.data();
      variable.dimension_names.push_back(own.starts_with("phony_dim_") ? labels[axis] : own);
    }
    variables_.push_back(std::move(variable));
  }
  check(nc_inq_grps(group, &count, nullptr));
  std::vector<int> groups(count);
  check(nc_inq_grps(group, &count, groups.data()));
  for (const int inner : groups) {
    check(nc_inq_grpname(inner, name.data()));
    list_variables(inner, prefix + name.data() + "/");
  }
}

std::uint64_t NetcdfFile::attribute_bytes(int variable, std::uint64_t count_bytes) const {
  int count = 0;
  check(nc_inq_varnatts(id_, variable, &count));
  std::uint64_t bytes = 4 + count_bytes;
  for (int i = 0; i < count; ++i) {
    NameBuffer name{};
    int type = 0;
    std::size_t length = 0;
    check(nc_inq_attname(id_, variable, i, name.data()));
    check(nc_inq_att(id_, variable, name.data(), &type, &length));
    bytes += 2 * count_bytes + 4 + padded(std::strlen(name.data())) +
             padded(length * type_bytes(id_, type));
  }
  return bytes;
}

// libnetcdf reads the missing end of a classic file as zeros. So this adds up the least that the
// header and the values can take, by the format's specification.
void NetcdfFile::check_is_whole(std::uint64_t bytes) const {
  int format = 0;
  check(nc_inq_format(id_, &format));
  if (format == NC_FORMAT_NETCDF4 || format == NC_FORMAT_NETCDF4_CLASSIC) {
    return;
  }
  const std::uint64_t count_bytes = format == NC_FORMAT_CDF5 ? 8 : 4;
  std::uint64_t header = 12 + 3 * count_bytes + attribute_bytes(NC_GLOBAL, count_bytes);
  int dimensions = 0;
  check(nc_inq_ndims(id_, &dimensions));
  for (int i = 0; i < dimensions; ++i) {
    NameBuffer name{};
    check(nc_inq_dimname(id_, i, name.data()));
    header += 2 * count_bytes + padded(std::strlen(name.data()));
  }
  double values = 0;
  for (const NetcdfVariable& variable : variables_) {
    header += (3 + variable.shape.size()) * count_bytes + padded(variable.name.size()) + 4 +
              (format == NC_FORMAT_CLASSIC ? 4 : 8) + attribute_bytes(variable.id, count_bytes);
    auto own = static_cast<double>(type_bytes(id_, variable.type));
    for (const std::size_t length : variable.shape) {
      own *= static_cast<double>(length);
    }
    values += own;
  }
  if (const double least = static_cast<double>(header) + values;
      static_cast<double>(bytes) < least) {
    refuse("{} is truncated: it has {}, and its variables need {:.0f}", name_,
           counted(bytes, "byte"), least);
  }
}

const NetcdfVariable& NetcdfFile::find(const std::string& name) const {
  const std::string wanted = name.substr(name.starts_with('/') ? 1 : 0);
  const auto found = std::ranges::find(variables_, wanted, &NetcdfVariable::name);
  if (found == variables_.end()) {
    std::vector<std::string> names(variables_.size());
    std::ranges::transform(variables_, names.begin(), &NetcdfVariable::name);
    refuse("{} has no variable {} of a type that NetCDF knows; {}", name_, quote(name),
           suggest(wanted, names));
  }
  return *found;
}

std::vector<std::string> NetcdfFile::attribute_texts(const NetcdfVariable& variable,
                                                     const char* name) const {
  int type = NC_NAT;
  std::size_t length = 0;
  nc_inq_att(variable.group, variable.id, name, &type, &length);
  if (type == NC_CHAR) {
    std::string text(length + 1, '\0');
    check(nc_get_att_text(variable.group, variable.id, name, text.data()));
    return {text.substr(0, text.find('\0'))};
  }
  std::vector<char*> strings(type == NC_STRING ? length : 0);
  if (!strings.empty()) {
    check(nc_get_att_string(variable.group, variable.id, name, strings.data()));
  }
  return take_strings(strings);
}

std::vector<double> NetcdfFile::attribute_numbers(const NetcdfVariable& variable,
                                                  const char* name) const {
  std::size_t length = 0;
  nc_inq_attlen(variable.group, variable.id, name, &length);
  std::vector<double> numbers(length);
  if (length > 0 &&
      nc_get_att_double(variable.group, variable.id, name, numbers.data()) != NC_NOERR) {
    refuse("{}: the attribute {} of {} must be a number", name_, name, quote(variable.name));
  }
  return numbers;
}

std::vector<std::string> NetcdfFile::read_texts(const NetcdfVariable& variable) const {
  std::vector<char*> strings(variable.shape.at(0));
  check(nc_get_var_string(variable.group, variable.id, strings.data()));
  return take_strings(strings);
}

// Packed values take the type of their scale, as they do in xarray.
BinaryArray NetcdfFile::read(const NetcdfVariable& variable) const {
  const std::string what = fmt::format("{} in {}", quote(variable.name), name_);
  if (variable.holds_text() || variable.type > NC_MAX_ATOMIC_TYPE) {
    refuse("{} does not hold plain numbers", what);
  }
  bool is_float = variable.type == NC_FLOAT || type_bytes(id_, variable.type) <= 2;
  for (const char* attribute : {"scale_factor", "add_offset"}) {
    int type = NC_FLOAT;
    nc_inq_atttype(variable.group, variable.id, attribute, &type);
    is_float &= type == NC_FLOAT;
  }
  const BinaryArray array{variable.shape, {variable.shape, is_float, what}};
  void* values = array.values.data();
  check(is_float ? nc_get_var_float(variable.group, variable.id, static_cast<float*>(values))
                 : nc_get_var_double(variable.group, variable.id, static_cast<double*>(values)));
  decode(variable, array.values);
  return array;
}

void NetcdfFile::decode(const NetcdfVariable& variable, const TableValues& values) const {
  std::vector<double> marks = attribute_numbers(variable, "_FillValue");
  const bool is_unsigned =
      attribute_texts(variable, "_Unsigned") == std::vector<std::string>{"true"};
  // Without the attribute, libnetcdf puts these where a value is masked or was never written.
  static const std::map<int, double> default_fills{{NC_SHORT, NC_FILL_SHORT},
                                                   {NC_INT, NC_FILL_INT},
                                                   {NC_FLOAT, NC_FILL_FLOAT},
                                                   {NC_DOUBLE, NC_FILL_DOUBLE}};
  if (marks.empty() && !is_unsigned && default_fills.contains(variable.type)) {
    marks = {default_fills.at(variable.type)};
  }
  std::ranges::copy(attribute_numbers(variable, "missing_value"), std::back_inserter(marks));
  std::erase_if(marks, [](double mark) { return std::isnan(mark); });
  const std::vector<double> scale = attribute_numbers(variable, "scale_factor");
  const std::vector<double> offset = attribute_numbers(variable, "add_offset");
  values.visit([&]<class Number>(std::span<Number> all) {
    const auto change = [&](auto function) {
      with_wide_vectors([&] { std::ranges::transform(all, all.begin(), function); });
    };
    for (const double mark : marks) {
      change(
          [mark = static_cast<Number>(variable.type == NC_FLOAT ? static_cast<float>(mark) : mark)](
              Number x) { return x == mark ? std::numeric_limits<Number>::quiet_NaN() : x; });
    }
    if (is_unsigned) {
      change([range = std::ldexp(Number{1}, 8 * static_cast<int>(type_bytes(id_, variable.type)))](
                 Number x) { return x < 0 ? x + range : x; });
    }
    if (!scale.empty() || !offset.empty()) {
      change([factor = static_cast<Number>(scale.empty() ? 1 : scale[0]),
              shift = static_cast<Number>(offset.empty() ? 0 : offset[0])](Number x) {
        return x * factor + shift;
      });
    }
  });
}

BinaryArray read_netcdf_array(const std::filesystem::path& file, const std::string& name) {
  const NetcdfFile opened(file);
  std::vector<std::string> names;
  for (const NetcdfVariable& variable : opened.variables()) {
    if (!variable.is_coordinate()) {
      names.push_back(variable.name);
    }
  }
  if (name.empty() && names.size() != 1) {
    refuse("{} has {}; name one as FILE:DATASET, from {}", opened.name(),
           counted(names.size(), "dataset"), first_few(names));
  }
  return opened.read(opened.find(name.empty() ? names[0] : name));
}

}  // namespace manypaths
