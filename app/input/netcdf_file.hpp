// A NetCDF or HDF5 file, through libnetcdf, with the CF conventions for packed and missing values.
#pragma once

#include "input/binary_array.hpp"
#include "store/hdf5_handle.hpp"

namespace manypaths {

struct NetcdfVariable {
  int group;
  int id;
  int type;
  std::string name;  // with its groups, as in "ocean/u"
  std::vector<int> dimensions;
  std::vector<std::string> dimension_names;  // empty where a plain HDF5 file has none
  std::vector<std::size_t> shape;

  [[nodiscard]] std::string own_name() const { return name.substr(name.rfind('/') + 1); }
  [[nodiscard]] std::string group_name() const { return name.substr(0, name.rfind('/') + 1); }
  [[nodiscard]] bool holds_text() const;
  [[nodiscard]] bool is_coordinate() const { return dimension_names == std::vector{own_name()}; }
};

class NetcdfFile {
 public:
  explicit NetcdfFile(const std::filesystem::path& file);

  [[nodiscard]] const std::string& name() const { return name_; }  // in quotes
  [[nodiscard]] const std::vector<NetcdfVariable>& variables() const { return variables_; }
  [[nodiscard]] const NetcdfVariable& find(const std::string& name) const;

  [[nodiscard]] BinaryArray read(const NetcdfVariable& variable) const;
  [[nodiscard]] std::vector<std::string> read_texts(const NetcdfVariable& variable) const;

  // None if there is no such attribute.
  [[nodiscard]] std::vector<std::string> attribute_texts(const NetcdfVariable& variable,
                                                         const char* name) const;

 private:
  struct Closer {
    void operator()(const int* id) const;
  };

  void check(int status) const;
  void list_variables(int group, const std::string& prefix);
  void check_is_whole(std::uint64_t bytes) const;
  [[nodiscard]] std::uint64_t attribute_bytes(int variable, std::uint64_t count_bytes) const;
  [[nodiscard]] std::vector<double> attribute_numbers(const NetcdfVariable& variable,
                                                      const char* name) const;
  void decode(const NetcdfVariable& variable, const TableValues& values) const;

  h5::Lock lock_;  // libnetcdf serves one thread at a time, too
  std::string name_;
  int id_ = 0;
  std::unique_ptr<const int, Closer> open_;
  std::vector<NetcdfVariable> variables_;
};

}  // namespace manypaths
