// Values as bytes, for checkpoints and for messages between ranks. Result files hold these bytes,
// so the encoding never changes.
//
// A whole number takes 7 bits a byte, the lowest first, and a double its 8 bytes. A string or a
// vector starts with its length, and a variant with its index. A struct is its fields(), in order.
#pragma once

#include <manypaths/math/basic.hpp>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

namespace manypaths {

template <class Value>
concept Whole = std::is_integral_v<Value> || std::is_enum_v<Value>;

// A layout says which members of each struct are encoded. This one asks the struct.
struct OwnFields {
  template <class Value>
  static auto fields(Value& value) -> decltype(Value::fields(value)) {
    return Value::fields(value);
  }
  template <class Pair>
  static auto fields(Pair& pair) -> decltype(std::tie(pair.first, pair.second)) {
    return std::tie(pair.first, pair.second);
  }
};

template <class Value, class Layout>
concept HasFields = requires(Value& value) { Layout::fields(value); };

template <class Layout = OwnFields>
class Packer {
 public:
  template <Whole Value>
  void put(Value value) {
    auto bits = static_cast<std::uint64_t>(value);
    for (; bits >= 128; bits >>= 7) {
      bytes_.push_back(static_cast<char>(bits | 128));
    }
    bytes_.push_back(static_cast<char>(bits));
  }

  // Processors disagree on the sign and payload of a computed NaN, so all are packed alike.
  void put(double value) {
    value = mp::is_nan(value) ? mp::not_a_number() : value;
    put_raw(&value, sizeof value);
  }

  void put(std::string_view text) {
    put(text.size());
    bytes_.append(text);
  }

  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    if constexpr (std::is_same_v<Item, double>) {
      put_raw(items.data(), items.size() * sizeof(Item));
    } else {
      for (const Item& item : items) {
        put(item);
      }
    }
  }

  template <class... Choices>
  void put(const std::variant<Choices...>& value) {
    put(value.index());
    std::visit([&](const auto& choice) { put(choice); }, value);
  }

  template <HasFields<Layout> Value>
  void put(const Value& value) {
    std::apply([&](const auto&... field) { (put(field), ...); }, Layout::fields(value));
  }

  std::string take() { return std::move(bytes_); }

 private:
  void put_raw(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
  }

  std::string bytes_;
};

struct MalformedBytes : std::runtime_error {
  MalformedBytes() : std::runtime_error("a record is malformed") {}
};

// Never reads past the end. A string_view points into the bytes.
template <class Layout = OwnFields>
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  template <Whole Value>
  void get(Value& value) {
    std::uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 64);
      const auto byte = static_cast<unsigned char>(take(1)[0]);
      bits |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128) {
        break;
      }
    }
    value = static_cast<Value>(bits);
  }

  void get(double& value) { std::memcpy(&value, take(sizeof value).data(), sizeof value); }
  void get(std::string_view& text) { text = take(length()); }
  void get(std::string& text) { text = take(length()); }

  template <class Item>
  void get(std::vector<Item>& items) {
    items.resize(length());
    for (Item& item : items) {
      get(item);
    }
  }

  template <class... Choices>
  void get(std::variant<Choices...>& value) {
    std::size_t wanted = 0;
    get(wanted);
    std::size_t index = 0;
    require(((index++ == wanted && (get(value.template emplace<Choices>()), true)) || ...));
  }

  template <HasFields<Layout> Value>
  void get(Value& value) {
    std::apply([&](auto&... field) { (get(field), ...); }, Layout::fields(value));
  }

 private:
  static void require(bool condition) {
    if (!condition) {
      throw MalformedBytes();
    }
  }

  // Every item takes at least a byte.
  std::size_t length() {
    std::size_t count = 0;
    get(count);
    require(count <= rest_.size());
    return count;
  }

  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

std::string pack(const auto& value) {
  Packer<> packer;
  packer.put(value);
  return packer.take();
}

template <class Value>
Value unpack(std::string_view bytes) {
  Value value;
  Unpacker<>(bytes).get(value);
  return value;
}

}  // namespace manypaths
