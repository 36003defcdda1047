// NumPy's .npy format, versions 1 to 3: a header that is a Python dict, and then the raw values.
#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <chrono>
#include <cmath>
#include <fstream>
#include <limits>
#include <map>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "input/stored_variable.hpp"

namespace manypaths {
namespace {

struct NpyHeader {
  std::string type;  // such as f8, or M8[ns]
  bool is_swapped = false;
  bool is_fortran = false;
  std::vector<std::size_t> shape;
  std::streamoff end = 0;
};

// Other writers than NumPy use other quotes and spaces, and Python 2 put an L after a length.
NpyHeader read_npy_header(const std::filesystem::path& file, const std::string& name) {
  const auto require = [&](bool condition) {
    if (!condition) {
      refuse("{} has a damaged .npy header", name);
    }
  };
  std::ifstream stream(file, std::ios::binary);
  std::array<char, 8> start{};
  stream.read(start.data(), start.size());
  std::uint32_t length = 0;
  stream.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  require(length < 1 << 20);
  std::string text(length, ' ');
  require(stream.read(text.data(), length).good());
  std::ranges::replace(text, '"', '\'');
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0 || c == 'L'; });
  const auto entry = [&](const std::string& key) {
    const std::size_t place = text.find("'" + key + "':");
    require(place != std::string::npos);
    return std::string_view(text).substr(place + key.size() + 3);
  };
  const std::string_view descr = entry("descr");
  const std::string_view type = descr.starts_with('\'') ? split(descr, '\'')[1] : "records";
  const std::string_view order = entry("fortran_order");
  const std::string_view shape = entry("shape");
  require(shape.starts_with('(') && (order.starts_with("True") || order.starts_with("False")));
  NpyHeader header{std::string(type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0)),
                   type.starts_with('>'),
                   order.starts_with("True"),
                   {},
                   stream.tellg()};
  for (const std::string_view item : split(shape.substr(1, shape.find(')') - 1), ',')) {
    if (!item.empty()) {
      header.shape.push_back(parse_count(item, "a length in " + name, 0));
    }
  }
  return header;
}

// IEEE 754's binary16.
struct HalfFloat {
  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? std::numeric_limits<double>::quiet_NaN()
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }

  std::uint16_t bits;
};

// Calls `use` with the place and the value of each of the stream's next elements.
template <class Stored>
void for_each_stored(std::istream& stream, bool is_swapped, std::size_t count, const auto& use) {
  std::vector<std::array<char, sizeof(Stored)>> block(65536);
  for (std::size_t first = 0; first < count; first += block.size()) {
    const std::size_t length = std::min(block.size(), count - first);
    stream.read(block[0].data(), static_cast<std::streamsize>(length * sizeof(Stored)));
    for (std::size_t i = 0; i < length; ++i) {
      if (is_swapped) {
        std::ranges::reverse(block[i]);
      }
      use(first + i, std::bit_cast<Stored>(block[i]));
    }
  }
}

// Values of the host's own type are read straight into place.
template <class Stored>
void read_npy_numbers(std::istream& stream, const NpyHeader& header, const TableValues& values) {
  values.visit([&]<class Number>(std::span<Number> all) {
    if (std::is_same_v<Stored, Number> && !header.is_swapped) {
      stream.read(reinterpret_cast<char*>(all.data()),
                  static_cast<std::streamsize>(all.size_bytes()));
      return;
    }
    for_each_stored<Stored>(stream, header.is_swapped, all.size(), [&](std::size_t i, Stored x) {
      all[i] = static_cast<Number>(static_cast<double>(x));
    });
  });
}

// The tick of a datetime64 or a timedelta64, as a ratio of seconds or a count of months.
struct NpyTick {
  double seconds = 0;
  std::int64_t per_second = 1;
  int months = 0;
};

// Returns nothing for a type that has no such tick. A duration in months has no fixed length.
std::optional<NpyTick> tick_of(const std::string& type) {
  static const std::map<std::string, NpyTick> ticks{{"8[Y]", {0, 1, 12}},
                                                    {"8[M]", {0, 1, 1}},
                                                    {"8[W]", {7 * 86400}},
                                                    {"8[D]", {86400}},
                                                    {"8[h]", {3600}},
                                                    {"8[m]", {60}},
                                                    {"8[s]", {1}},
                                                    {"8[ms]", {1, 1'000}},
                                                    {"8[us]", {1, 1'000'000}},
                                                    {"8[ns]", {1, 1'000'000'000}}};
  const auto found = type.empty() ? ticks.end() : ticks.find(type.substr(1));
  return found != ticks.end() && (type[0] == 'M' || (type[0] == 'm' && found->second.months == 0))
             ? std::optional(found->second)
             : std::nullopt;
}

// As seconds, of which whole ones are exact. The least integer stands for NaT.
void read_npy_times(std::istream& stream, const NpyHeader& header, const TableValues& values) {
  const NpyTick tick = tick_of(header.type).value();
  const auto seconds_of = [&](std::int64_t ticks) {
    if (ticks == std::numeric_limits<std::int64_t>::min() ||
        (tick.months > 0 && std::abs(ticks) > 300'000 / tick.months)) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    if (tick.months > 0) {
      const auto month = std::chrono::year(1970) / 1 + std::chrono::months(ticks * tick.months);
      return 86400 *
             static_cast<double>(std::chrono::sys_days(month / 1).time_since_epoch().count());
    }
    const auto [whole, part] = std::div(ticks, tick.per_second);
    return static_cast<double>(whole) * tick.seconds +
           static_cast<double>(part) / static_cast<double>(tick.per_second);
  };
  auto* const seconds = static_cast<double*>(values.data());
  for_each_stored<std::int64_t>(
      stream, header.is_swapped, values.size(),
      [&](std::size_t i, std::int64_t ticks) { seconds[i] = seconds_of(ticks); });
}

}  // namespace

StoredVariable open_npy(const std::filesystem::path& file) {
  using Reader = void (*)(std::istream&, const NpyHeader&, const TableValues&);
  static const std::map<std::string, Reader> readers{
      {"f8", read_npy_numbers<double>},        {"f4", read_npy_numbers<float>},
      {"f2", read_npy_numbers<HalfFloat>},     {"i8", read_npy_numbers<std::int64_t>},
      {"i4", read_npy_numbers<std::int32_t>},  {"i2", read_npy_numbers<std::int16_t>},
      {"i1", read_npy_numbers<std::int8_t>},   {"u8", read_npy_numbers<std::uint64_t>},
      {"u4", read_npy_numbers<std::uint32_t>}, {"u2", read_npy_numbers<std::uint16_t>},
      {"u1", read_npy_numbers<std::uint8_t>},  {"b1", read_npy_numbers<std::uint8_t>}};
  const std::string name = quote(file.string());
  const NpyHeader header = read_npy_header(file, name);
  const bool holds_times = tick_of(header.type).has_value();
  if (!holds_times && !readers.contains(header.type)) {
    refuse("{} holds values of the type {}; save floats, integers, datetime64 or timedelta64", name,
           quote(header.type));
  }
  StoredVariable variable;
  variable.shape = header.shape;
  variable.dimensions.resize(header.shape.size());
  variable.type = {header.type[0] == 'f' ? 'f' : 'i',
                   static_cast<std::size_t>(header.type[1] - '0')};
  variable.is_column_major = header.is_fortran;
  if (holds_times) {
    variable.set_text("axis", "T");
    variable.set_text("units", header.type[0] == 'M' ? "seconds since 1970-01-01" : "seconds");
  }
  if (header.type[0] == 'M') {
    variable.set_text("calendar", "proleptic_gregorian");
  }
  auto bytes = static_cast<double>(variable.type.bytes);
  for (const std::size_t length : header.shape) {
    bytes *= static_cast<double>(length);
  }
  if (const auto left = static_cast<double>(std::filesystem::file_size(file) - header.end);
      bytes != left) {
    refuse(
        "{} should hold {} after its header, but has {}; it is truncated, or holds several arrays",
        name, byte_size(bytes), byte_size(left));
  }
  variable.read_numbers = [=](const TableValues& values) {
    std::ifstream stream(file, std::ios::binary);
    stream.seekg(header.end);
    (holds_times ? read_npy_times : readers.at(header.type))(stream, header, values);
    if (!stream) {
      refuse("cannot read {}: {}", name, system_reason());
    }
  };
  return variable;
}

}  // namespace manypaths
