// NetCDF's classic formats, through libnetcdf.
#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <memory>
#include <numeric>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "input/stored_variable.hpp"
#include "store/hdf5_handle.hpp"

namespace manypaths {
namespace {

ElementType classic_type(int type) {
  static const std::map<int, ElementType> types{
      {NC_CHAR, {'U', 1}},   {NC_BYTE, {'i', 1}},  {NC_SHORT, {'i', 2}},  {NC_INT, {'i', 4}},
      {NC_INT64, {'i', 8}},  {NC_UBYTE, {'u', 1}}, {NC_USHORT, {'u', 2}}, {NC_UINT, {'u', 4}},
      {NC_UINT64, {'u', 8}}, {NC_FLOAT, {'f', 4}}, {NC_DOUBLE, {'f', 8}}};
  return types.contains(type) ? types.at(type) : ElementType{};
}

// libnetcdf reads the missing end of a file as zeros, and does not say where a variable begins. So
// this walks through the header, by the grammar of the format's specification, to find the size
// that the file must have. Sizes are doubles, which a damaged header cannot overflow.
class ClassicHeader {
 public:
  explicit ClassicHeader(const std::filesystem::path& file)
      : stream_(file, std::ios::binary), version_(static_cast<int>(std::fmod(number(4), 256))) {}

  // Returns nothing if the header itself is cut short.
  std::optional<double> least_file_size() {
    const double records = count();
    std::vector<double> lengths;  // 0 for the dimension of records
    for_each_named([&] { lengths.push_back(count()); });
    skip_attributes();
    double end = 0;
    double first_record_end = 0;
    std::vector<double> record_parts;
    for_each_named([&] {
      double bytes = 1;
      bool has_records = false;
      for (double rank = count(); rank > 0 && stream_; --rank) {
        const double id = count();
        const double length = id < std::ssize(lengths) ? lengths[static_cast<std::size_t>(id)] : 1;
        has_records |= length == 0;
        bytes *= std::max(length, 1.0);
      }
      skip_attributes();
      bytes *= element_bytes();
      count();  // the same size, which is wrong for a large variable
      double& own_end = has_records ? first_record_end : end;
      own_end = std::max(own_end, number(version_ == 1 ? 4 : 8) + bytes);
      if (has_records) {
        record_parts.push_back(bytes);
      }
    });
    // The parts of a record are padded, unless there is only one.
    const double record = record_parts.size() == 1
                              ? record_parts[0]
                              : std::transform_reduce(record_parts.begin(), record_parts.end(), 0.0,
                                                      std::plus(), padded);
    end = std::max(end, records > 0 ? first_record_end + (records - 1) * record : 0);
    return stream_ ? std::optional(end) : std::nullopt;
  }

 private:
  static double padded(double bytes) { return 4 * std::ceil(bytes / 4); }

  double number(int bytes) {
    double value = 0;
    for (int i = 0; i < bytes; ++i) {
      value = 256 * value + std::max(stream_.get(), 0);
    }
    return value;
  }
  double count() { return number(version_ == 5 ? 8 : 4); }
  double element_bytes() {
    return static_cast<double>(classic_type(static_cast<int>(std::min(number(4), 99.0))).bytes);
  }
  void skip(double bytes) {
    stream_.seekg(static_cast<std::streamoff>(std::min(padded(bytes), 0x1p40)), std::ios::cur);
  }

  // A list has a tag and a count, and each entry starts with its name.
  void for_each_named(const std::function<void()>& read_rest) {
    number(4);
    for (double left = count(); left > 0 && stream_; --left) {
      skip(count());
      read_rest();
    }
  }
  void skip_attributes() {
    for_each_named([&] {
      const double bytes = element_bytes();
      skip(bytes * count());
    });
  }

  std::ifstream stream_;
  int version_;
};

// libnetcdf serves one thread at a time, so each use holds HDF5's lock.
class ClassicFile : public std::enable_shared_from_this<ClassicFile> {
 public:
  // An absolute path keeps libnetcdf from taking the name for a URL.
  explicit ClassicFile(const std::filesystem::path& file) : name_(quote(file.string())) {
    const std::optional<double> least = ClassicHeader(file).least_file_size();
    if (const std::uintmax_t bytes = std::filesystem::file_size(file);
        !least || static_cast<double>(bytes) < *least) {
      refuse("{} is truncated or damaged: it has {}, and {}; copy or download it again", name_,
             counted(bytes, "byte"),
             least ? fmt::format("its variables need {:.0f}", *least) : "ends within its header");
    }
    const h5::Lock lock;
    check(nc_open(std::filesystem::canonical(file).c_str(), NC_NOWRITE, &id_));
  }
  ClassicFile(const ClassicFile&) = delete;
  ClassicFile& operator=(const ClassicFile&) = delete;
  ~ClassicFile() {
    const h5::Lock lock;
    nc_close(id_);
  }

  [[nodiscard]] VariableSet variables() const {
    const h5::Lock lock;
    VariableSet set{name_, true, {}, {}};
    int count = 0;
    check(nc_inq_nvars(id_, &count));
    for (int variable = 0; variable < count; ++variable) {
      set.variables.push_back(describe(variable));
    }
    return set;
  }

 private:
  void check(int status) const {
    if (status != NC_NOERR) {
      refuse("cannot read {}, which may be damaged: {}", name_, nc_strerror(status));
    }
  }

  [[nodiscard]] StoredVariable describe(int id) const {
    std::array<char, NC_MAX_NAME + 1> name{};
    int type = 0;
    int rank = 0;
    check(nc_inq_var(id_, id, name.data(), &type, &rank, nullptr, nullptr));
    StoredVariable variable;
    variable.name = name.data();
    variable.type = classic_type(type);
    variable.has_default_fill = true;
    std::vector<int> dimensions(rank);
    check(nc_inq_vardimid(id_, id, dimensions.data()));
    std::size_t size = 1;
    for (const int dimension : dimensions) {
      check(nc_inq_dim(id_, dimension, name.data(), &variable.shape.emplace_back()));
      variable.dimensions.push_back({name.data()});
      size *= variable.shape.back();
    }
    for (const char* attribute : decoded_attributes) {
      if (std::size_t length = 0; nc_inq_att(id_, id, attribute, &type, &length) == NC_NOERR) {
        variable.attributes[attribute] = read_attribute(id, attribute, type, length);
      }
    }
    variable.read_numbers = [file = shared_from_this(), id](const TableValues& values) {
      const h5::Lock lock;
      file->check(values.is_float()
                      ? nc_get_var_float(file->id_, id, static_cast<float*>(values.data()))
                      : nc_get_var_double(file->id_, id, static_cast<double*>(values.data())));
    };
    if (variable.type.kind == 'U' && rank == 0) {
      variable.type = {};
    } else if (variable.type.kind == 'U') {
      variable.join_characters([file = shared_from_this(), id, size] {
        const h5::Lock lock;
        std::string characters(size, '\0');
        file->check(nc_get_var_text(file->id_, id, characters.data()));
        return characters;
      });
    }
    return variable;
  }

  [[nodiscard]] StoredAttribute read_attribute(int variable, const char* name, int type,
                                               std::size_t length) const {
    StoredAttribute attribute{classic_type(type), {}, {}};
    if (type == NC_CHAR) {
      std::string text(length + 1, '\0');
      check(nc_get_att_text(id_, variable, name, text.data()));
      attribute.text = text.substr(0, text.find('\0'));
    } else {
      attribute.numbers.resize(length);
      check(nc_get_att_double(id_, variable, name, attribute.numbers.data()));
    }
    return attribute;
  }

  std::string name_;
  int id_ = 0;
};

}  // namespace

VariableSet open_classic_netcdf(const std::filesystem::path& file) {
  return std::make_shared<ClassicFile>(file)->variables();
}

}  // namespace manypaths
