// A model's named numbers: its parameters, state and outputs.
#pragma once

#include <manypaths/abi.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace manypaths {

// The length in use of each of a model's axes.
using AxisLengths = std::vector<std::int64_t>;

// Rows and columns; 1 beyond a field's rank.
using Shape = std::array<std::size_t, 2>;

struct Field {
  static constexpr int no_axis = -1;

  std::string name;
  std::size_t rank = 0;
  Shape extents{1, 1};
  std::array<int, 2> axes{no_axis, no_axis};
  std::size_t offset = 0;  // among the numbers of its struct

  [[nodiscard]] std::size_t capacity() const { return extents[0] * extents[1]; }
  [[nodiscard]] Shape shape(const AxisLengths& lengths) const;
};

// One number of a field, such as "price[3]", and its place in the struct.
struct Element {
  std::string name;
  std::size_t offset;
};

// "price" for "price[3]", and for "price" itself.
std::string_view field_name_of(std::string_view element);

std::vector<Field> read_fields(std::span<const mp_field> declared, std::span<const mp_axis> axes);
std::size_t total_capacity(const std::vector<Field>& fields);

// Every element of every field, also beyond the lengths in use, in the order of their offsets.
std::vector<Element> all_elements(const std::vector<Field>& fields);

// The elements in use, row by row; and just their offsets, which are far quicker to list.
std::vector<Element> elements(const Field& field, const AxisLengths& lengths);
std::vector<std::size_t> offsets_in_use(const Field& field, const AxisLengths& lengths);

// The size of an mp::Vector, or of the keys or the values of an mp::Map.
struct ListSize {
  std::string name;
  std::size_t offset;
  std::size_t capacity;
  std::size_t first_offset;  // of its container's first size, which differs for a map's values
};

std::vector<ListSize> list_sizes(const std::vector<Field>& fields);

}  // namespace manypaths
