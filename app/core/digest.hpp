#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <string_view>

namespace manypaths {

// Returns the hash in lower-case hexadecimal, as sha256sum prints it.
std::string sha256(std::string_view bytes);

// XXH128, for keys that never leave this machine. It is many times as quick.
class QuickHash {
 public:
  // Each part is a contiguous range of plain values.
  void add(const auto&... parts) { (add_bytes(std::as_bytes(std::span(parts))), ...); }
  [[nodiscard]] std::string digest() const;

 private:
  void add_bytes(std::span<const std::byte> bytes);

  std::string hashes_;
};

// Sums of these do not depend on the order of the numbers.
std::uint64_t checksum(std::span<const double> numbers);

}  // namespace manypaths
