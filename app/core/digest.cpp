#include "core/digest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>
#include <bit>

#include "core/errors.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace manypaths {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()) ==
      nullptr) {
    fail("OpenSSL could not compute a SHA-256 hash");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::uint64_t checksum(std::span<const double> numbers) {
  std::uint64_t sum = 0;
  for (const double number : numbers) {
    const auto bits = std::bit_cast<std::uint64_t>(number);
    const std::uint64_t mixed = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    sum += mixed ^ mixed >> 29;
  }
  return sum;
}

void QuickHash::add_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  hashes_.append(reinterpret_cast<const char*>(&hash), sizeof hash);
}

std::string QuickHash::digest() const {
  const XXH128_hash_t hash = XXH3_128bits(hashes_.data(), hashes_.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace manypaths
