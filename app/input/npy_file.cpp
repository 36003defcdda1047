// NumPy's .npy format, versions 1 to 3: a header that is a Python dict, and then the raw values.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <map>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "input/binary_array.hpp"

namespace manypaths {
namespace {

struct NpyHeader {
  std::string type;  // such as <f8
  bool is_fortran = false;
  std::vector<std::size_t> shape;
};

NpyHeader read_header(std::istream& stream, const std::string& name) {
  const auto require = [&](bool condition) {
    if (!condition) {
      refuse("{} has a damaged .npy header", name);
    }
  };
  std::array<char, 8> start{};
  stream.read(start.data(), start.size());
  std::uint32_t length = 0;
  stream.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  require(length < 1 << 20);
  std::string text(length, ' ');
  require(stream.read(text.data(), length).good());
  const auto entry = [&](const std::string& key) {
    const std::size_t place = text.find("'" + key + "':");
    require(place != std::string::npos);
    return trim(std::string_view(text).substr(place + key.size() + 3));
  };
  const std::string_view type = entry("descr");
  const std::string_view shape = entry("shape");
  require(shape.starts_with('('));
  NpyHeader header{std::string(type.starts_with('\'') ? split(type, '\'')[1] : "records"),
                   entry("fortran_order").starts_with("True"),
                   {}};
  for (const std::string_view item : split(shape.substr(1, shape.find(')') - 1), ',')) {
    if (!trim(item).empty()) {
      header.shape.push_back(parse_count(trim(item), "a length in " + name, 0));
    }
  }
  return header;
}

// Values of the host's own type are read straight into place.
template <class Stored>
void read_values(std::istream& stream, bool is_swapped, const TableValues& values) {
  values.visit([&]<class Number>(std::span<Number> all) {
    if (std::is_same_v<Stored, Number> && !is_swapped) {
      stream.read(reinterpret_cast<char*>(all.data()),
                  static_cast<std::streamsize>(all.size_bytes()));
      return;
    }
    std::vector<std::array<char, sizeof(Stored)>> block(65536);
    for (std::size_t first = 0; first < all.size(); first += block.size()) {
      const std::size_t count = std::min(block.size(), all.size() - first);
      stream.read(block[0].data(), static_cast<std::streamsize>(count * sizeof(Stored)));
      for (std::size_t i = 0; i < count; ++i) {
        if (is_swapped) {
          std::ranges::reverse(block[i]);
        }
        all[first + i] = static_cast<Number>(std::bit_cast<Stored>(block[i]));
      }
    }
  });
}

std::vector<double> read_nodes(const std::string& file) {
  if (kind_of(file) != FileKind::npy) {
    refuse("the nodes of a .npy table must be in .npy files, and {} is not one", quote(file));
  }
  const BinaryArray array = read_npy(file);
  if (array.shape.size() != 1) {
    refuse("{} has {} axes, and nodes have one", quote(file), array.shape.size());
  }
  return array.as_table().in_order();
}

}  // namespace

BinaryArray read_npy(const std::filesystem::path& file) {
  using Reader = void (*)(std::istream&, bool, const TableValues&);
  static const std::map<std::string, Reader> readers{
      {"f8", read_values<double>},        {"f4", read_values<float>},
      {"i8", read_values<std::int64_t>},  {"i4", read_values<std::int32_t>},
      {"i2", read_values<std::int16_t>},  {"i1", read_values<std::int8_t>},
      {"u8", read_values<std::uint64_t>}, {"u4", read_values<std::uint32_t>},
      {"u2", read_values<std::uint16_t>}, {"u1", read_values<std::uint8_t>},
      {"b1", read_values<std::uint8_t>}};
  const std::string name = quote(file.string());
  std::ifstream stream(file, std::ios::binary);
  NpyHeader header = read_header(stream, name);
  const std::string kind = header.type.empty() ? "" : header.type.substr(1);
  if (!readers.contains(kind)) {
    refuse("{} holds values of the type {}; save float64, float32 or integers", name,
           quote(header.type));
  }
  double bytes = kind[1] - '0';
  for (const std::size_t length : header.shape) {
    bytes *= static_cast<double>(length);
  }
  const auto left = static_cast<double>(std::filesystem::file_size(file) - stream.tellg());
  if (bytes != left) {
    refuse(
        "{} should hold {} after its header, but has {}; it is truncated, or holds several arrays",
        name, byte_size(bytes), byte_size(left));
  }
  if (header.is_fortran) {
    std::ranges::reverse(header.shape);
  }
  // A float holds every integer of up to two bytes.
  const BinaryArray array{
      header.shape, {header.shape, kind == "f4" || kind[1] <= '2', name}, header.is_fortran};
  readers.at(kind)(stream, header.type[0] == '>', array.values);
  if (!stream) {
    refuse("cannot read {}: {}", name, system_reason());
  }
  return array;
}

InputTable read_npy_table(const std::filesystem::path& file, const std::vector<std::string>& names,
                          const std::vector<std::string>& roles, Diagnostics& notes) {
  const std::string name = quote(file.string());
  const std::vector<std::string> axes(roles.begin(), roles.end() - 1);
  InputTable table = read_npy(file).as_table();
  if (axes.size() == 1 && names.empty() && table.axes.size() == 2 &&
      table.axes[1].nodes.size() == 2) {
    check_nodes(table.slice(1, 0), "the first column of " + name);
    return {{table.slice(1, 0)}, table.slice(1, 1)};
  }
  if (table.axes.size() != axes.size() || (!names.empty() && names.size() != axes.size())) {
    refuse("{} has {} axes and {} of nodes, and the table needs one for each of {}", name,
           table.axes.size(), counted(names.size(), "file"), join(axes));
  }
  if (names.empty()) {
    notes.warn("table_nodes",
               fmt::format("{0} has no nodes, so those of {1} are taken as 0, 1, 2 and so on; give "
                           "them as {0}:{2}.npy",
                           file.string(), join(axes), join(axes, ".npy,")),
               {roles.back()});
  }
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    std::vector<double> nodes = read_nodes(names[axis]);
    check_nodes(nodes, quote(names[axis]));
    if (nodes.size() != table.axes[axis].nodes.size()) {
      refuse("{} has {}, and axis {} of {} has {}; the axes must be in the order {}",
             quote(names[axis]), counted(nodes.size(), "node"), axis, name,
             table.axes[axis].nodes.size(), join(axes));
    }
    table.set_nodes(axis, std::move(nodes));
  }
  return table;
}

}  // namespace manypaths
