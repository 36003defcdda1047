// An array with named dimensions and attributes, as it lies in a file or in a program's memory.
// Each source fills these in and interprets nothing. cf_values.hpp and labelled_table.hpp decode
// them, so that the same data gives the same table from every source.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "model/table.hpp"

namespace manypaths {

struct ElementType {
  char kind = 'V';  // as in NumPy: f, i or u for numbers, U for text, and V for anything else
  std::size_t bytes = 0;

  [[nodiscard]] bool is_integer() const { return kind == 'i' || kind == 'u'; }
  [[nodiscard]] bool is_number() const { return kind == 'f' || is_integer(); }
  [[nodiscard]] bool fits_a_float() const { return bytes <= (kind == 'f' ? 4U : 2U); }
};

struct StoredAttribute {
  ElementType type;
  std::vector<double> numbers;
  std::string text;
};

// The attributes of the CF conventions that the decoder uses. A source reads no others.
inline constexpr std::array decoded_attributes{
    "_FillValue", "missing_value", "valid_range", "valid_min", "valid_max",     "scale_factor",
    "add_offset", "_Unsigned",     "units",       "calendar",  "standard_name", "axis"};

struct StoredVariable {
  std::string name;  // with its groups, as in "ocean/u"
  std::vector<std::size_t> shape;

  // The names by which each dimension is known, which may be none. That of an HDF5 dimension scale
  // is its path from the root, as in "/ocean/lat".
  std::vector<std::vector<std::string>> dimensions;

  ElementType type;
  std::map<std::string, StoredAttribute> attributes;
  bool has_default_fill = false;  // NetCDF's, which marks missing values without a _FillValue
  bool is_column_major = false;
  std::optional<ElementType> unpacked_type;  // of values that a library has already unpacked

  // Both give the elements in their stored order.
  std::function<void(const TableValues&)> read_numbers;
  std::function<std::vector<std::string>()> read_texts;

  [[nodiscard]] std::string own_name() const { return name.substr(name.rfind('/') + 1); }
  [[nodiscard]] std::string group_name() const { return name.substr(0, name.rfind('/') + 1); }

  // Whether it has one dimension, which is named after it.
  [[nodiscard]] bool is_coordinate() const;

  // An attribute's text, trimmed; empty if there is none.
  [[nodiscard]] std::string text(const std::string& attribute) const;
  void set_text(const std::string& attribute, std::string value);

  // Makes an array of characters one of texts, which run along its last dimension.
  void join_characters(std::function<std::string()> read_characters);
};

struct VariableSet {
  std::string origin;  // for messages: a file's name in quotes, or a phrase
  bool is_file = true;
  std::vector<StoredVariable> variables;
  std::map<std::string, std::string> unreadable;  // why, by name

  [[nodiscard]] const StoredVariable& find(const std::string& name) const;
  [[nodiscard]] std::string describe(const StoredVariable& variable) const;

  // Says why a file may seem to lack a variable. It is empty, or starts with a semicolon.
  [[nodiscard]] std::string unreadable_remark() const;
};

// NetCDF-4 files are HDF5 files. `wanted` are names that may lie behind a link to a group. The
// notes record any other files that a variable is read from, and must outlive the set.
VariableSet open_hdf5(const std::filesystem::path& file, const std::vector<std::string>& wanted,
                      Diagnostics& notes);
VariableSet open_classic_netcdf(const std::filesystem::path& file);
StoredVariable open_npy(const std::filesystem::path& file);

}  // namespace manypaths
