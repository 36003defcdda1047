#include "model/fields.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace manypaths {

Shape Field::shape(const AxisLengths& lengths) const {
  Shape result = extents;
  for (std::size_t d = 0; d < rank; ++d) {
    if (axes[d] != no_axis) {
      result[d] = lengths[axes[d]];
    }
  }
  return result;
}

std::string_view field_name_of(std::string_view element) {
  return element.substr(0, element.find('['));
}

std::vector<Field> read_fields(std::span<const mp_field> declared, std::span<const mp_axis> axes) {
  std::vector<Field> fields;
  for (const mp_field& source : declared) {
    const std::vector<std::string_view> parts = split(source.declaration, '[');
    Field field{.name = std::string(trim(parts[0])),
                .rank = source.rank,
                .extents = {source.extents[0], source.extents[1]},
                .offset = total_capacity(fields)};
    for (std::size_t d = 0; d < field.rank && d + 1 < parts.size(); ++d) {
      const std::string_view bound = trim(split(parts[d + 1], ']')[0]);
      const auto axis =
          std::ranges::find_if(axes, [&](const mp_axis& a) { return a.name == bound; });
      if (axis != axes.end()) {
        field.axes[d] = static_cast<int>(axis - axes.begin());
      }
    }
    fields.push_back(field);
  }
  return fields;
}

std::size_t total_capacity(const std::vector<Field>& fields) {
  return fields.empty() ? 0 : fields.back().offset + fields.back().capacity();
}

std::vector<Element> all_elements(const std::vector<Field>& fields) {
  std::vector<Element> result;
  for (Field field : fields) {
    field.axes = {Field::no_axis, Field::no_axis};
    std::ranges::move(elements(field, {}), std::back_inserter(result));
  }
  return result;
}

std::vector<std::size_t> offsets_in_use(const Field& field, const AxisLengths& lengths) {
  const auto [rows, columns] = field.shape(lengths);
  std::vector<std::size_t> offsets(rows * columns);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] = field.offset + i / columns * field.extents[1] + i % columns;
  }
  return offsets;
}

std::vector<Element> elements(const Field& field, const AxisLengths& lengths) {
  std::vector<Element> result;
  for (const std::size_t offset : offsets_in_use(field, lengths)) {
    const std::size_t place = offset - field.offset;
    std::string name = field.name;
    name += field.rank > 0 ? "[" + std::to_string(place / field.extents[1]) + "]" : "";
    name += field.rank > 1 ? "[" + std::to_string(place % field.extents[1]) + "]" : "";
    result.push_back({std::move(name), offset});
  }
  return result;
}

// Only a container's members have a dot in their names, and each of its sizes comes just before the
// array that it counts.
std::vector<ListSize> list_sizes(const std::vector<Field>& fields) {
  std::vector<ListSize> sizes;
  for (std::size_t i = 0; i + 1 < fields.size(); ++i) {
    const Field& field = fields[i];
    if (field.name.ends_with(".size")) {
      sizes.push_back({field.name, field.offset, fields[i + 1].capacity(), field.offset});
    } else if (field.name.ends_with(".value_count") && !sizes.empty()) {
      sizes.push_back({field.name, field.offset, fields[i + 1].capacity(), sizes.back().offset});
    }
  }
  return sizes;
}

}  // namespace manypaths
